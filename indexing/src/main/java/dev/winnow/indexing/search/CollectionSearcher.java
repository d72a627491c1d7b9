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
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
        request.timeoutMillis(), request.ids() == null, read -> new Search(read, request).run());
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
    return read(timeout, wantsGraph, read -> Search.runAll(read, requests));
  }

  /**
   * One page of the records that match, by id in UTF-8 order.
   *
   * @param after the page starts behind this id, which need not be stored; null for the first page
   */
  public ListOutcome list(
      RecordFilter filter, int limit, @Nullable String after, Set<RecordPart> include) {
    SearchLimits.checkRange("limit", limit, SearchLimits.MAX_K);
    return read(read -> new Listing(read, after, limit).page(filter, include));
  }

  /**
   * The commonest values of a metadata key among the records that match, commonest first. A record
   * counts once for each different element of an array.
   */
  public List<ValueCount> facet(String key, RecordFilter filter, int limit) {
    MetadataFields.checkKey("key", key);
    SearchLimits.checkRange("limit", limit, SearchLimits.MAX_K);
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
    try {
      IndexSearcher view = source.acquire(wantsGraph);
      try {
        ReadContext read = new ReadContext(this, view, client, timeoutMillis);
        read.yieldOrAbort();
        return body.apply(read);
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
