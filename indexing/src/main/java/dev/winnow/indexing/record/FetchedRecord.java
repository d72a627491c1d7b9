package dev.winnow.indexing.record;

import dev.winnow.rerank.token.TokenVectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * A record read from the index. A part is null if it was not asked for or the record has none. The
 * caller owns the vector.
 *
 * @param metadataJson the metadata as stored: one JSON object on one line
 */
@SuppressWarnings("ArrayRecordComponent") // Boxing thousands of floats is not an option.
public record FetchedRecord(
    String id,
    float @Nullable [] vector,
    @Nullable String text,
    @Nullable String metadataJson,
    @Nullable TokenVectors tokens) {

  /** Parses the metadata into a new tree. */
  public @Nullable ObjectNode metadata() {
    return metadataJson == null ? null : StoredJson.readObject(metadataJson);
  }
}
