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

  /** A fresh copy of the vector as it is stored, so rounded if the collection keeps float16. */
  public final Optional<float[]> vector() {
    return body.path("vector").stringValueOpt().map(WireJson::vector);
  }

  /** A fresh copy of the token vectors as they are stored. */
  public final Optional<float[][]> tokenVectors() {
    return body.optional("token_vectors")
        .map(rows -> rows.valueStream().map(row -> WireJson.vector(row.asString())))
        .map(rows -> rows.toArray(float[][]::new));
  }

  public final Optional<String> text() {
    return body.path("text").stringValueOpt();
  }

  public final Map<String, Object> metadata() {
    return WireJson.map(body.path("metadata"));
  }
}
