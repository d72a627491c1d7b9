package dev.winnow.rerank;

import org.jspecify.annotations.Nullable;

/**
 * Asks for the {@code k} documents nearest to a vector. The array is shared, not copied.
 *
 * @param filter applied during the search, so that there are k hits if k documents match
 * @param hidden a document that the search treats as never stored, or -1. A stored vector is an
 *     easier query than a new one, because its own links lead to its neighbours; hiding it makes it
 *     a fair one for measuring recall
 */
@SuppressWarnings("ArrayRecordComponent")
public record NearestQuery(
    float[] vector, int k, SearchRule rule, @Nullable DocFilter filter, int hidden) {
  public NearestQuery {
    if (k < 1) {
      throw new IllegalArgumentException("k must be at least 1, not " + k);
    }
  }

  public NearestQuery(float[] vector, int k, SearchRule rule, @Nullable DocFilter filter) {
    this(vector, k, rule, filter, -1);
  }
}
