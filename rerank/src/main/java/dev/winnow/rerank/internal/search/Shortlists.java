package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import java.util.List;

/**
 * Tells which vectors one query needs scored exactly, batch by batch. Each is named once, by its
 * <em>place</em>, which is its segment's doc base plus its slot. For one thread; the caller holds
 * the index reader until this is closed.
 */
public sealed interface Shortlists extends AutoCloseable permits FixedShortlist, AdaptiveRescoring {
  /**
   * Starts a search.
   *
   * @param segments of one field, in ascending order of their doc bases
   */
  static Shortlists of(List<SearchedSegment> segments, NearestQuery query, QueryContext context) {
    return switch (query.rule()) {
      case SearchDepth depth -> new FixedShortlist(segments, query.vector(), depth, context);
      case Effort effort ->
          new AdaptiveRescoring(segments, query.vector(), query.k(), effort, context);
    };
  }

  /** The first batch. */
  int[] first();

  /**
   * The next batch, which is empty when the search is over.
   *
   * @param kthScore the kth best exact score so far, or negative infinity if there are fewer
   */
  int[] next(float kthScore);

  @Override
  void close();
}
