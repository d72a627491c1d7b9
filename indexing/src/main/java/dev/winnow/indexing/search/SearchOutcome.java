package dev.winnow.indexing.search;

import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.rerank.Profile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The hits of one search or rerank, best first, and what they cost.
 *
 * @param missing the ids given to a rerank that are not stored, in the order given
 * @param fetchNanos time spent reading the hits' ids and included parts
 */
public record SearchOutcome(
    List<ScoredRecord> hits, List<String> missing, Profile profile, long fetchNanos) {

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

  /**
   * What a hit's score was made from, where that is more than one thing. A part that the search
   * does not have is null.
   *
   * @param vector the exact score under the collection's metric
   * @param text the BM25 score
   * @param boost the sum of the boost terms
   * @param tokens the exact MaxSim
   */
  public record ScoreParts(
      @Nullable Float vector, @Nullable Float text, @Nullable Float boost, @Nullable Float tokens) {
    static final ScoreParts NONE = new ScoreParts(null, null, null, null);
  }
}
