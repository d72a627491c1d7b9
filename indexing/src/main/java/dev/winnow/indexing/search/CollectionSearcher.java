package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.request.GetOutcome;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.request.RecordNotFoundException;
import dev.winnow.indexing.request.RerankOutcome;
import dev.winnow.indexing.request.RerankSpec;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.indexing.request.SearchTimeoutException;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.QueryTimeoutException;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * The read side of one collection. Thread-safe. Each call runs on the caller's thread, which must
 * not be interrupted, and sees one unchanging view of the records.
 *
 * <p>Bad input is an {@link IllegalArgumentException} whose message is written for the user, and a
 * failed read is an {@link UncheckedIOException}.
 */
public final class CollectionSearcher {
  private final SearchSource source;
  private final VectorSpace space;
  private final Backoff adaptive;
  private final Map<PrefetchMode, RecordFetcher> fetchers;
  private final LongConsumer reserve;

  /** Borrows the source, and the process's prefetcher. */
  public CollectionSearcher(
      SearchSource source, int dimensions, Metric metric, int bits, Prefetcher prefetcher) {
    this.source = source;
    space = new VectorSpace(dimensions, metric, bits);
    adaptive = Backoff.adaptive();
    fetchers =
        Map.of(
            PrefetchMode.ADAPTIVE, new RecordFetcher(new Rescorer(prefetcher, adaptive)),
            PrefetchMode.ALWAYS, fetcher(prefetcher, Backoff.always()),
            PrefetchMode.NEVER, fetcher(prefetcher, Backoff.never()));
    reserve = _ -> {};
  }

  private CollectionSearcher(CollectionSearcher shared, LongConsumer reserve) {
    source = shared.source;
    space = shared.space;
    adaptive = shared.adaptive;
    fetchers = shared.fetchers;
    this.reserve = reserve;
  }

  private static RecordFetcher fetcher(Prefetcher prefetcher, Backoff fixed) {
    return new RecordFetcher(new Rescorer(prefetcher, fixed), fixed);
  }

  /**
   * This searcher, for a caller with a memory budget. Before a call reads text or metadata for its
   * result, it passes {@code reserve} the further bytes of heap that they can take. That runs on
   * the calling thread, and may wait, or throw to end the call.
   */
  public CollectionSearcher reserving(LongConsumer reserve) {
    return new CollectionSearcher(this, reserve);
  }

  /**
   * Runs one search.
   *
   * @throws RecordNotFoundException if it starts from an id that is not stored
   * @throws SearchTimeoutException if it runs past its time limit
   */
  public SearchOutcome search(SearchSpec request) {
    return read(
        request.timeoutMillis(), call -> new Search(call, request, space, source.defaults()).run());
  }

  /**
   * Runs searches together, so that a page of vectors that several want is requested once. The
   * shared reads are divided among their profiles. If one search fails they all do, and the
   * shortest time limit among them holds for the batch.
   */
  public List<SearchOutcome> searchAll(List<SearchSpec> requests) {
    SearchLimits.checkBatch(requests);
    Long timeout =
        requests.stream()
            .map(SearchSpec::timeoutMillis)
            .filter(Objects::nonNull)
            .min(Long::compare)
            .orElse(null);
    return read(timeout, call -> new MultiSearch(call, requests, space, source.defaults()).run());
  }

  /** Scores the given records exactly, with one batch of reads. */
  public RerankOutcome rerank(RerankSpec request) {
    space.checkQuery(request.vector());
    return read(
        request.timeoutMillis(),
        call -> {
          List<String> missing = new ArrayList<>();
          int[] docs = find(call, request.ids(), missing);
          QueryContext context = call.newContext();
          Shortlist shortlist = new Shortlist(request.vector(), docs);
          ScoredDocs scored =
              call.rescorer(request.prefetch())
                  .rescore(call.searcher(), DocumentLayout.VECTOR, shortlist, context);
          int k = Objects.requireNonNullElse(request.k(), docs.length);
          Ranking ranking = Ranking.best(scored, k, -1, call.ids());
          SearchOutcome result =
              call.finish(ranking, request.include(), request.prefetch(), context.profile());
          return new RerankOutcome(result.hits(), missing, result.profile());
        });
  }

  /** Reads records by id, with one batch of reads. */
  public GetOutcome get(List<String> ids, Set<RecordPart> include) {
    SearchLimits.checkIds(ids);
    return read(
        null,
        call -> {
          List<String> missing = new ArrayList<>();
          int[] docs = find(call, ids, missing);
          return new GetOutcome(call.fetch(docs, include, PrefetchMode.ADAPTIVE), missing);
        });
  }

  /** The number of records that match; {@link RecordFilter#ALL} counts them all. */
  public long count(RecordFilter filter) {
    return read(
        null,
        call -> {
          DocFilter matcher = call.matcher(filter);
          if (matcher == null) {
            return (long) call.reader().numDocs();
          }
          long count = 0;
          for (LeafReaderContext leaf : call.reader().leaves()) {
            count += LiveMatches.of(leaf, matcher.matches(leaf)).cardinality();
          }
          return count;
        });
  }

  /** What this collection's vectors are like. */
  public VectorSpace space() {
    return space;
  }

  /** The write side, which keeps the tuned defaults. */
  public SearchSource source() {
    return source;
  }

  /** Whether adaptive searches now prefetch from the start, having lately waited for the disk. */
  public boolean isPrefetchEager() {
    return adaptive.isEager();
  }

  private static int[] find(ReadContext call, List<String> ids, List<String> missing)
      throws IOException {
    IntStream.Builder docs = IntStream.builder();
    QueryContext context = call.newContext();
    for (String id : new LinkedHashSet<>(ids)) {
      context.checkTimeout();
      int doc = call.ids().find(id);
      if (doc < 0) {
        missing.add(id);
      } else {
        docs.add(doc);
      }
    }
    return docs.build().toArray();
  }

  /** Runs {@code body} on one view of the records, within the time limit if there is one. */
  public <T> T read(@Nullable Long timeoutMillis, IOFunction<ReadContext, T> body) {
    Deadline deadline = Deadline.after(timeoutMillis);
    try {
      IndexSearcher searcher = source.acquire();
      try {
        return body.apply(new ReadContext(searcher, fetchers, reserve, deadline));
      } finally {
        source.release(searcher);
      }
    } catch (QueryTimeoutException e) {
      throw new SearchTimeoutException(Objects.requireNonNull(deadline).millis(), e);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
