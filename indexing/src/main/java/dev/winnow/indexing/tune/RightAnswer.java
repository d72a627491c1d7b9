package dev.winnow.indexing.tune;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchRule;
import org.jspecify.annotations.Nullable;

/**
 * The right answer to a query. A hit is right if it scores at least {@code lowestScore}, which is
 * fair to ties.
 *
 * @param origin the document that the query was taken from and that it must not find, or -1
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record RightAnswer(float[] query, int origin, int hits, float lowestScore) {
  /** The search that is graded against this answer. */
  NearestQuery search(SearchRule rule, @Nullable DocFilter filter) {
    return new NearestQuery(query, hits, rule, filter, origin);
  }

  double recallOf(ScoredDocs found) {
    int right = 0;
    while (right < Math.min(hits, found.docs().length) && found.scores()[right] >= lowestScore) {
      right++;
    }
    return (double) right / hits;
  }
}
