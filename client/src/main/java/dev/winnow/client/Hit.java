package dev.winnow.client;

import java.util.OptionalDouble;
import tools.jackson.databind.JsonNode;

/** A record that a search found, with its score. */
public final class Hit extends StoredRecord {
  Hit(JsonNode body) {
    super(body);
  }

  /** The exact vector score, the BM25 score or the fused rank. Higher is better. */
  public double score() {
    return body.path("score").asDouble(Double.NaN);
  }

  /** Of a hybrid hit that is in the ranking by vector: its exact score. */
  public OptionalDouble vectorScore() {
    return body.path("vector_score").doubleValueOpt();
  }

  /** Of a hybrid hit that is in the ranking by words: its BM25 score. */
  public OptionalDouble textScore() {
    return body.path("text_score").doubleValueOpt();
  }
}
