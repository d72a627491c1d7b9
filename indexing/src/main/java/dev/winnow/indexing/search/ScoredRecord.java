package dev.winnow.indexing.search;

import dev.winnow.indexing.record.StoredJson;
import dev.winnow.rerank.token.TokenVectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * One result of a search; a higher score is better. A part is null if it was not asked for or the
 * record has none. The caller owns the vector.
 *
 * @param parts what the score was made from
 * @param metadataJson the metadata as stored: one JSON object on one line
 */
@SuppressWarnings("ArrayRecordComponent") // Boxing thousands of floats is not an option.
public record ScoredRecord(
    String id,
    float score,
    ScoreParts parts,
    float @Nullable [] vector,
    @Nullable String text,
    @Nullable String metadataJson,
    @Nullable TokenVectors tokens) {

  /** Parses the metadata into a new tree. */
  public @Nullable ObjectNode metadata() {
    return metadataJson == null ? null : StoredJson.readObject(metadataJson);
  }
}
