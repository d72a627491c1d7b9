package dev.winnow.client;

import java.util.Objects;
import tools.jackson.databind.JsonNode;

/** A value of a metadata key, and how many records have it. */
public final class FacetValue extends Reply {
  FacetValue(JsonNode body) {
    super(body);
  }

  /** A string, a number or a boolean. */
  public Object value() {
    return Objects.requireNonNull(fields().get("value"));
  }

  public long count() {
    return body.path("count").asLong(0);
  }
}
