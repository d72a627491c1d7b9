package dev.winnow.client;

import java.util.OptionalDouble;
import tools.jackson.databind.JsonNode;

/** A record that a search found, with its score. */
public final class Hit extends StoredRecord {
  Hit(JsonNode body) {
    super(body);
  }

  /** The vector, token, BM25 or fused score, plus any boosts. Higher is better. */
  public double score() {
    return body.path("score").asDouble(Double.NaN);
  }

  /** The exact vector score, where {@link #score()} is something else. */
  public OptionalDouble vectorScore() {
    return body.path("vector_score").doubleValueOpt();
  }

  /** The MaxSim score, if the request and the record have token vectors. */
  public OptionalDouble tokenScore() {
    return body.path("token_score").doubleValueOpt();
  }

  /** What the request's boosts added. */
  public OptionalDouble boostScore() {
    return body.path("boost_score").doubleValueOpt();
  }

  /** The BM25 score, where {@link #score()} is something else. */
  public OptionalDouble textScore() {
    return body.path("text_score").doubleValueOpt();
  }
}
