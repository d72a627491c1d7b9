package dev.winnow.client;

import java.time.Instant;
import tools.jackson.databind.JsonNode;

/** What the server's last background check of a collection's recall found. */
public final class RecallMeasurement extends Reply {
  RecallMeasurement(JsonNode body) {
    super(body);
  }

  public int k() {
    return body.path("k").asInt(0);
  }

  public double recall() {
    return body.path("recall").asDouble(Double.NaN);
  }

  /** How many queries were measured. */
  public int queries() {
    return body.path("queries").asInt(0);
  }

  public Instant at() {
    return Instant.parse(body.path("at").asString(""));
  }
}
