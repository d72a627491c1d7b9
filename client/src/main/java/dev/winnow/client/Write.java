package dev.winnow.client;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** One line of a bulk request: an upsert, an update or a delete. */
public final class Write extends Request {
  private Write(ObjectNode body) {
    super(body);
  }

  /** Stores a record, replacing whole any record with that id. */
  public static Write upsert(String id, float[] vector) {
    return new Write(WireJson.of("id", id).put("vector", WireJson.base64(vector)));
  }

  /** Stores a record of token vectors, whose mean becomes its vector. */
  public static Write upsertTokens(String id, float[][] rows) {
    return new Write(WireJson.of("id", id)).tokenVectors(rows);
  }

  /** Patches a stored record's text or metadata and keeps its vector. Fails if there is none. */
  public static Write update(String id) {
    return new Write(WireJson.of("op", "update").put("id", id));
  }

  /** Deletes a record, if there is one. */
  public static Write delete(String id) {
    return new Write(WireJson.of("op", "delete").put("id", id));
  }

  /** Sets the text. In an update, null removes it. */
  public Write text(@Nullable String text) {
    return new Write(with("text", text));
  }

  /** Sets the metadata. In an update it is a JSON merge patch, so a null value removes its key. */
  public Write metadata(Map<String, ? extends @Nullable Object> metadata) {
    return new Write(with("metadata", metadata));
  }

  /** Sets the token vectors, in a collection that has token dimensions. */
  public Write tokenVectors(float[][] rows) {
    return new Write(with("token_vectors", WireJson.rows(rows)));
  }

  public String id() {
    return body.path("id").asString();
  }
}
