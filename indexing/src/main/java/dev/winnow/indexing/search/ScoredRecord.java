package dev.winnow.indexing.search;

import dev.winnow.indexing.record.FetchedRecord;

/**
 * One result of a search; a higher score is better.
 *
 * @param record the parts that were asked for
 * @param parts what the score was made from
 */
public record ScoredRecord(FetchedRecord record, float score, ScoreParts parts) {
  public String id() {
    return record.id();
  }
}
