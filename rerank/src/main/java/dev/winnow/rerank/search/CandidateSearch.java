package dev.winnow.rerank.search;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.internal.search.SearchedSegment;
import dev.winnow.rerank.internal.search.Shortlists;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;

/** Searches the codes and graphs of a field in Winnow's format. */
public final class CandidateSearch {
  private CandidateSearch() {}

  /**
   * Finds one shortlist over all segments, on the calling thread. Its length is the lesser of
   * {@code depth.candidates()} and the number of live, matching documents that have a vector.
   *
   * <p>It reads no full vector, except in segments of another format. Those are scanned exactly,
   * and their best lengthen the shortlist.
   *
   * @throws IllegalArgumentException if the field is of other dimensions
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
    List<LeafReaderContext> withoutCodes = new ArrayList<>();
    List<SearchedSegment> segments = SearchedSegment.of(reader, field, nearest, withoutCodes);
    int[] scanned =
        withoutCodes.isEmpty()
            ? new int[0]
            : new Rescorer(Prefetcher.SHARED, Backoff.never())
                .scan(
                    new IndexSearcher(reader),
                    withoutCodes,
                    field,
                    query,
                    depth.k(),
                    filter,
                    context)
                .docs();
    try (Shortlists shortlists = Shortlists.of(segments, nearest, context)) {
      IntStream found = Arrays.stream(shortlists.first()).map(place -> docAt(place, segments));
      return new Shortlist(query, IntStream.concat(found, Arrays.stream(scanned)).toArray());
    }
  }

  private static int docAt(int place, List<SearchedSegment> segments) {
    int at = segments.size() - 1;
    while (segments.get(at).docBase() > place) {
      at--;
    }
    SearchedSegment segment = segments.get(at);
    return segment.docBase() + segment.vectors().slotToDoc(place - segment.docBase());
  }
}
