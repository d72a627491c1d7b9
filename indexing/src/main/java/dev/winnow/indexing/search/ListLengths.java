package dev.winnow.indexing.search;

import org.jspecify.annotations.Nullable;

/**
 * How much a search must rank to fill its page.
 *
 * @param pool how many hits, or groups, the page is chosen from
 * @param list how many of the nearest vectors, and of the best texts, the search starts from
 * @param oversample candidates for each place in that list; null for the collection's default
 * @param isFixed whether the hits must all come from that one list, so that pages agree
 */
record ListLengths(int pool, int list, @Nullable Double oversample, boolean isFixed) {
  /** A hybrid search fuses at least this many of each ranking, unless it gives a depth. */
  private static final int MIN_FUSED = 100;

  /** Diversity chooses each hit among this many, and needs room to get past a run of copies. */
  private static final int DIVERSE_POOL_PER_HIT = 4;

  private static final int MIN_DIVERSE_POOL = 100;

  static ListLengths of(SearchSpec request) {
    Double oversample = request.oversample();
    boolean diverse = request.diversity() > 0;
    int wanted = request.pageEnd();
    int pool = diverse ? Math.max(MIN_DIVERSE_POOL, DIVERSE_POOL_PER_HIT * wanted) : wanted;
    Integer depth = request.fusion() == null ? null : request.fusion().depth();
    if (depth != null) {
      return new ListLengths(
          diverse ? Math.min(2 * depth, SearchLimits.MAX_K) : wanted, depth, oversample, true);
    }
    if (request.text() != null) {
      int list = request.isHybrid() ? Math.max(pool, MIN_FUSED) : pool;
      return new ListLengths(pool, list, oversample, false);
    }
    if (request.groupBy() != null) {
      int hits = pool * request.groupSize();
      return new ListLengths(pool, Grouping.longer(hits, hits), oversample, false);
    }
    if (diverse && oversample != null) {
      // The request has said how many candidates to rescore, and they are the pool.
      int candidates = (int) Math.min(Math.round(wanted * oversample), SearchLimits.MAX_K);
      return new ListLengths(candidates, candidates, 1.0, false);
    }
    return new ListLengths(pool, pool, oversample, false);
  }
}
