package dev.winnow.rerank.search;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.internal.segment.SearchedSegment;
import dev.winnow.rerank.internal.segment.Shortlists;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.index.IndexReader;
import org.jspecify.annotations.Nullable;

/** Searches the codes and graphs of a field in Winnow's format. It reads no original vector. */
public final class CandidateSearch {
  private CandidateSearch() {}

  /**
   * Finds one shortlist over all segments, on the calling thread. Its length is the lesser of
   * {@code depth.candidates()} and the number of live, matching documents that have a vector.
   *
   * @throws IllegalArgumentException if the field is in another format, or of other dimensions
   */
  public static Shortlist find(
      IndexReader reader,
      String field,
      float[] query,
      SearchDepth depth,
      @Nullable DocFilter filter,
      QueryContext context)
      throws IOException {
    NearestQuery nearest = new NearestQuery(query, depth.k(), depth, filter);
    List<SearchedSegment> segments = SearchedSegment.of(reader, field, nearest);
    try (Shortlists shortlists = Shortlists.of(segments, nearest, context)) {
      return new Shortlist(query, shortlists.first());
    }
  }
}
