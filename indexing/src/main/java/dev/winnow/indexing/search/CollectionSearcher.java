package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.StoredTokens;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.read.RangeReader;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.function.Supplier;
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
  private final Prefetcher prefetcher;

  // Vectors and bodies lie in different files, so one may be cached while the other is cold.
  private final Backoff vectorBackoff;
  private final Backoff bodyBackoff;
  // Token codes are a twentieth of the rows, and are read more often.
  private final Backoff tokenCodeBackoff;
  private final Backoff tokenRowBackoff;

  private final RecentQueries recentQueries;
  private final Supplier<Caller> callers;

  /** Borrows the source, and the process's prefetcher. */
  public CollectionSearcher(SearchSource source, Prefetcher prefetcher) {
    this.source = source;
    this.prefetcher = prefetcher;
    vectorBackoff = Backoff.adaptive();
    bodyBackoff = Backoff.adaptive();
    tokenCodeBackoff = Backoff.adaptive();
    tokenRowBackoff = Backoff.adaptive();
    recentQueries = new RecentQueries();
    callers = Caller::unrestricted;
  }

  private CollectionSearcher(CollectionSearcher shared, Caller caller) {
    source = shared.source;
    prefetcher = shared.prefetcher;
    vectorBackoff = shared.vectorBackoff;
    bodyBackoff = shared.bodyBackoff;
    tokenCodeBackoff = shared.tokenCodeBackoff;
    tokenRowBackoff = shared.tokenRowBackoff;
    recentQueries = shared.recentQueries;
    callers = () -> caller;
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
    noteSearch(request);
    return read(
        request.timeoutMillis(),
        view -> {
          NearestVectors vectors = new NearestVectors(view);
          Search search = new Search(view, vectors, request);
          Ranking nearest =
              search.needsNearest() ? vectors.find(search.vectorQuery()) : Ranking.EMPTY;
          return search.finish(nearest);
        });
  }

  /**
   * Runs searches together, so that a page of vectors that several want is requested once. The
   * shared reads are divided among their profiles. If one search fails they all do, and the
   * shortest time limit among them holds for the batch.
   */
  public List<SearchOutcome> searchAll(List<SearchSpec> requests) {
    SearchLimits.checkBatch(requests);
    requests.forEach(this::noteSearch);
    Long timeout =
        requests.stream()
            .map(SearchSpec::timeoutMillis)
            .filter(Objects::nonNull)
            .min(Long::compare)
            .orElse(null);
    return read(timeout, view -> searchAll(view, requests));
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
      read.caller().reserve().accept(Math.min(filterBytes, MAX_FILTER_BYTES + bytesPerFilter));
    }
    List<SearchOutcome> outcomes = new ArrayList<>();
    while (!waiting.isEmpty()) {
      List<Search> searches = takeWhatFits(waiting, bytesPerFilter);
      var queries =
          searches.stream().filter(Search::needsNearest).map(Search::vectorQuery).toList();
      Iterator<Ranking> found = vectors.findAll(queries).iterator();
      for (Search search : searches) {
        Ranking nearest = search.needsNearest() ? found.next() : Ranking.EMPTY;
        outcomes.add(search.finish(nearest));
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

  /** A search makes a graph worth building, which a rerank has no use for. */
  private void noteSearch(SearchSpec request) {
    if (request.ids() == null) {
      source.noteSearch();
    }
  }

  /**
   * One page of the records that match, by id in UTF-8 order.
   *
   * @param after the page starts behind this id, which need not be stored; null for the first page
   */
  public ListOutcome list(
      RecordFilter filter, int limit, @Nullable String after, Set<RecordPart> include) {
    SearchLimits.checkLimit(limit);
    return read(null, view -> new Listing(view, after, limit).page(filter, include));
  }

  /**
   * The commonest values of a metadata key among the records that match, commonest first. A record
   * counts once for each different element of an array.
   */
  public List<ValueCount> facet(String key, RecordFilter filter, int limit) {
    MetadataFields.checkKey("key", key);
    SearchLimits.checkLimit(limit);
    return read(null, view -> new Facets(view, key, limit).count(filter));
  }

  /** Reads records by id, with one batch of reads. */
  public GetOutcome get(List<String> ids, Set<RecordPart> include) {
    SearchLimits.checkIds(ids);
    return read(
        null,
        view -> {
          ReadContext.Found found = view.find(ids);
          return new GetOutcome(
              view.records(found.docs(), include, PrefetchMode.ADAPTIVE), found.missing());
        });
  }

  /** The number of records that match; {@link RecordFilter#ALL} counts them all. */
  public long count(RecordFilter filter) {
    return read(
        null,
        view -> {
          DocFilter matcher = view.matcher(filter);
          if (matcher == null) {
            return (long) view.reader().numDocs();
          }
          long count = 0;
          for (LeafReaderContext leaf : view.reader().leaves()) {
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
    return vectorBackoff.isEager();
  }

  /**
   * Runs {@code body} on one view of the records.
   *
   * @throws SearchTimeoutException once this long has passed since the caller arrived
   * @throws SearchCancelledException once the caller has left
   */
  public <T> T read(@Nullable Long timeoutMillis, IOFunction<ReadContext, T> body) {
    Caller caller = callers.get();
    Deadline deadline = new Deadline(caller, timeoutMillis);
    deadline.check();
    try {
      IndexSearcher view = source.acquire();
      try {
        return body.apply(new ReadContext(this, view, caller, deadline));
      } finally {
        source.release(view);
      }
    } catch (IOException e) {
      throw source.explain(e);
    }
  }

  Rescorer rescorer(PrefetchMode mode) {
    return new Rescorer(prefetcher, backoff(mode, vectorBackoff));
  }

  RecordFetcher fetcher(PrefetchMode mode) {
    return new RecordFetcher(prefetcher, backoff(mode, vectorBackoff), backoff(mode, bodyBackoff));
  }

  StoredTokens tokens(IndexSearcher view, PrefetchMode mode, QueryContext work) {
    return new StoredTokens(
        view,
        new RangeReader(prefetcher, backoff(mode, tokenCodeBackoff)),
        new RangeReader(prefetcher, backoff(mode, tokenRowBackoff)),
        work);
  }

  private static Backoff backoff(PrefetchMode mode, Backoff adaptive) {
    return switch (mode) {
      case ADAPTIVE -> adaptive;
      case ALWAYS -> Backoff.always();
      case NEVER -> Backoff.never();
    };
  }
}
