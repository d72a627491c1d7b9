package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * The read side of one collection. Thread-safe. Each call runs on the caller's thread, which must
 * not be interrupted, and sees one unchanging view of the records.
 *
 * <p>Bad input is an {@link InvalidInputException} whose message is written for the user, and a
 * failed read is what {@link SearchSource#explain} makes of it.
 */
public final class CollectionSearcher {
  /** A search holds its filter's matches until it ends, so a batch runs this much at a time. */
  private static final long MAX_FILTER_BYTES = 32 << 20;

  private final SearchSource source;
  private final Map<PrefetchMode, RecordFetcher> fetchers;
  private final RecentQueries recentQueries;

  /** Null if each read is {@link Caller#unrestricted}. */
  private final @Nullable Caller caller;

  /** Borrows the source, and the process's prefetcher. */
  public CollectionSearcher(SearchSource source, Prefetcher prefetcher) {
    this.source = source;
    fetchers =
        Map.of(
            PrefetchMode.ADAPTIVE, new RecordFetcher(prefetcher, Backoff::adaptive),
            PrefetchMode.ALWAYS, new RecordFetcher(prefetcher, Backoff::always),
            PrefetchMode.NEVER, new RecordFetcher(prefetcher, Backoff::never));
    recentQueries = new RecentQueries();
    caller = null;
  }

  private CollectionSearcher(CollectionSearcher shared, Caller caller) {
    source = shared.source;
    fetchers = shared.fetchers;
    recentQueries = shared.recentQueries;
    this.caller = caller;
  }

  /** This searcher for one request: every read keeps to the caller's scope, clock and budget. */
  public CollectionSearcher serving(Caller caller) {
    return new CollectionSearcher(this, caller);
  }

  /**
   * Runs one search or rerank: takes a view, finds candidates and rescores them, ranks, and
   * fetches.
   *
   * @throws RecordNotFoundException if it starts from an id that is not stored
   * @throws SearchTimeoutException if it runs past its time limit
   */
  public SearchOutcome search(SearchSpec request) {
    return read(
        request.timeoutMillis(),
        request.ids() == null,
        read -> new Search(read, new NearestVectors(read), request).finish(null));
  }

  /**
   * Runs searches together, so that a page of vectors that several want is requested once. The
   * shared reads are divided among their profiles. If one search fails they all do, and the
   * shortest time limit among them holds for the batch.
   */
  public List<SearchOutcome> searchAll(List<SearchSpec> requests) {
    SearchLimits.checkBatch(requests);
    boolean wantsGraph = requests.stream().anyMatch(request -> request.ids() == null);
    Long timeout =
        requests.stream()
            .map(SearchSpec::timeoutMillis)
            .filter(Objects::nonNull)
            .min(Long::compare)
            .orElse(null);
    return read(timeout, wantsGraph, read -> searchAll(read, requests));
  }

  /** Checks every request before any is run. */
  private static List<SearchOutcome> searchAll(ReadContext read, List<SearchSpec> requests)
      throws IOException {
    NearestVectors vectors = new NearestVectors(read);
    Queue<Search> waiting = new ArrayDeque<>();
    for (SearchSpec request : requests) {
      try {
        waiting.add(new Search(read, vectors, request));
      } catch (InvalidInputException e) {
        throw new InvalidInputException("searches[" + waiting.size() + "]: " + e.getMessage(), e);
      }
    }
    int bytesPerFilter = read.reader().maxDoc() / Byte.SIZE;
    long filterBytes = waiting.stream().filter(Search::isFiltered).count() * bytesPerFilter;
    if (filterBytes > 0) {
      read.reserve(Math.min(filterBytes, MAX_FILTER_BYTES + bytesPerFilter));
    }
    List<SearchOutcome> outcomes = new ArrayList<>();
    while (!waiting.isEmpty()) {
      List<Search> searches = takeWhatFits(waiting, bytesPerFilter);
      var queries =
          searches.stream().filter(Search::needsNearest).map(Search::vectorQuery).toList();
      Iterator<Ranking> found = vectors.findAll(queries).iterator();
      for (Search search : searches) {
        outcomes.add(search.finish(search.needsNearest() ? found.next() : null));
      }
    }
    return outcomes;
  }

  private static List<Search> takeWhatFits(Queue<Search> waiting, int bytesPerFilter) {
    List<Search> taken = new ArrayList<>();
    long bytes = 0;
    while (!waiting.isEmpty() && bytes < MAX_FILTER_BYTES) {
      taken.add(waiting.remove());
      bytes += taken.getLast().isFiltered() ? bytesPerFilter : 0;
    }
    return taken;
  }

  /**
   * One page of the records that match, by id in UTF-8 order.
   *
   * @param after the page starts behind this id, which need not be stored; null for the first page
   */
  public ListOutcome list(
      RecordFilter filter, int limit, @Nullable String after, Set<RecordPart> include) {
    SearchLimits.checkLimit(limit);
    return read(read -> new Listing(read, after, limit).page(filter, include));
  }

  /**
   * The commonest values of a metadata key among the records that match, commonest first. A record
   * counts once for each different element of an array.
   */
  public List<ValueCount> facet(String key, RecordFilter filter, int limit) {
    MetadataFields.checkKey("key", key);
    SearchLimits.checkLimit(limit);
    return read(read -> new Facets(read, key, limit).count(filter));
  }

  /** Reads records by id, with one batch of reads. */
  public GetOutcome get(List<String> ids, Set<RecordPart> include) {
    SearchLimits.checkIds(ids);
    return read(
        read -> {
          ReadContext.Found found = read.find(ids);
          return new GetOutcome(
              read.records(found.docs(), include, PrefetchMode.ADAPTIVE), found.missing());
        });
  }

  /** The number of records that match; {@link RecordFilter#ALL} counts them all. */
  public long count(RecordFilter filter) {
    return read(
        read -> {
          DocFilter matcher = read.matcher(filter);
          if (matcher == null) {
            return (long) read.reader().numDocs();
          }
          long count = 0;
          for (LeafReaderContext leaf : read.reader().leaves()) {
            count += LiveMatches.of(leaf, matcher.matches(leaf)).cardinality();
          }
          return count;
        });
  }

  public RecentQueries recentQueries() {
    return recentQueries;
  }

  /** The write side, which keeps the calibration. */
  public SearchSource source() {
    return source;
  }

  /** Whether adaptive searches now prefetch from the start, having lately waited for the disk. */
  public boolean isPrefetchEager() {
    return fetcher(PrefetchMode.ADAPTIVE).isEager();
  }

  /**
   * Runs {@code body} on one view of the records.
   *
   * @throws SearchCancelledException once the caller has left
   */
  public <T> T read(IOFunction<ReadContext, T> body) {
    return read(null, /* wantsGraph= */ false, body);
  }

  private <T> T read(
      @Nullable Long timeoutMillis, boolean wantsGraph, IOFunction<ReadContext, T> body) {
    Caller client = caller == null ? Caller.unrestricted() : caller;
    Deadline deadline = new Deadline(client, timeoutMillis);
    deadline.yieldOrAbort();
    try {
      IndexSearcher view = source.acquire(wantsGraph);
      try {
        return body.apply(new ReadContext(this, view, client, deadline));
      } finally {
        source.release(view);
      }
    } catch (IOException e) {
      throw source.explain(e);
    }
  }

  RecordFetcher fetcher(PrefetchMode mode) {
    return Objects.requireNonNull(fetchers.get(mode));
  }
}
