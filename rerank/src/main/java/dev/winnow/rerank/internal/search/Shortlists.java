package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import java.util.List;

/**
 * Tells which docs one query needs scored exactly, batch by batch. For one thread; the caller holds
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
   * @param scores the exact scores of the last batch
   */
  int[] next(float[] scores);

  @Override
  void close();
}
