package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.internal.graph.Scored;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.util.IntsRefBuilder;

/** One batch of a fixed length: the docs with the best estimates in a beam of a fixed width. */
final class FixedShortlist implements Shortlists {

  private final CodeSearch search;
  private final SearchDepth depth;

  FixedShortlist(
      List<SearchedSegment> segments, float[] query, SearchDepth depth, QueryContext context) {
    this.depth = depth;
    this.search =
        new CodeSearch(segments, query, depth.ef(), 0, WalkRule.ofWidth(depth.ef()), context);
  }

  /**
   * One overrated vector with thousands of copies must not fill the list. So no entry takes more
   * than half of it, or k if that is more, unless there is room left when all have had their turn.
   */
  @Override
  public int[] first() {
    search.run(null);
    long[] ranked = search.candidates().ranked();
    int limit = Math.min(depth.candidates(), search.eligible());
    IntsRefBuilder places = new IntsRefBuilder();
    int[] turns = {0, Math.max(depth.k(), limit / 2), Integer.MAX_VALUE};
    for (int turn = 0; turn < 2; turn++) {
      for (int i = ranked.length - 1; i >= 0 && places.length() < limit; i--) {
        search.appendPlaces(Scored.id(ranked[i]), turns[turn], turns[turn + 1], places, limit);
      }
    }
    return Arrays.copyOf(places.ints(), places.length());
  }

  @Override
  public int[] next(float kthScore) {
    return new int[0];
  }

  @Override
  public void close() {
    search.close();
  }
}
