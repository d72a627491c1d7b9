package dev.winnow.indexing.model;

import dev.winnow.rerank.token.TokenVectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One change to one record. Constructors check nothing; {@code VectorCollection.write} does, and
 * refuses a bad write alone. Arrays and trees must not be modified until that call returns.
 */
@SuppressWarnings("ArrayRecordComponent") // Vectors are too large to box or copy.
public sealed interface Change {
  String id();

  default @Nullable JsonNode metadata() {
    return null;
  }

  default @Nullable TokenVectors tokens() {
    return null;
  }

  /**
   * Stores a whole record, replacing any with the same id.
   *
   * @param vector null for the mean of its tokens
   */
  record Upsert(
      String id,
      float @Nullable [] vector,
      @Nullable String text,
      @Nullable ObjectNode metadata,
      @Nullable TokenVectors tokens)
      implements Change {
    /** A record without token vectors. */
    public Upsert(String id, float[] vector, @Nullable String text, @Nullable ObjectNode metadata) {
      this(id, vector, text, metadata, null);
    }
  }

  /**
   * Applies a JSON merge patch (RFC 7396) to a stored record. A Java null leaves that part as it
   * is; a JSON null removes the text or all metadata, and {@link TokenVectors#NONE} the token
   * vectors.
   */
  record Update(
      String id,
      float @Nullable [] vector,
      @Nullable JsonNode text,
      @Nullable JsonNode metadata,
      @Nullable TokenVectors tokens)
      implements Change {
    /** A patch that leaves the token vectors as they are. */
    public Update(
        String id,
        float @Nullable [] vector,
        @Nullable JsonNode text,
        @Nullable JsonNode metadata) {
      this(id, vector, text, metadata, null);
    }
  }

  /** Removes a record, if there is one. */
  record Delete(String id) implements Change {}
}
