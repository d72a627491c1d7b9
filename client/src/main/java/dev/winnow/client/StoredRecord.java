package dev.winnow.client;

import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** A record as a server returns it. Parts that were not asked for are empty. */
public sealed class StoredRecord extends Reply permits Hit {
  StoredRecord(JsonNode body) {
    super(body);
  }

  public final String id() {
    return body.path("id").asString();
  }

  /** A fresh copy of the vector, bit for bit as it was stored. */
  public final Optional<float[]> vector() {
    return body.hasNonNull("vector")
        ? Optional.of(WireJson.vector(body.get("vector")))
        : Optional.empty();
  }

  public final Optional<String> text() {
    return Optional.ofNullable(body.path("text").stringValue(null));
  }

  public final Map<String, Object> metadata() {
    return WireJson.map(body.path("metadata"));
  }
}
