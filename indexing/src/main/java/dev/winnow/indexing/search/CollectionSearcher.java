package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.request.Caller;
import dev.winnow.indexing.request.GetOutcome;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.request.RecordNotFoundException;
import dev.winnow.indexing.request.RerankOutcome;
import dev.winnow.indexing.request.RerankSpec;
import dev.winnow.indexing.request.SearchCancelledException;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.indexing.request.SearchTimeoutException;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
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
  private final SearchSource source;
  private final VectorSpace space;
  private final Readers readers;
  private final Supplier<Caller> callers;

  /** Borrows the source, and the process's prefetcher. */
  public CollectionSearcher(
      SearchSource source, int dimensions, Metric metric, int bits, Prefetcher prefetcher) {
    this(
        source,
        new VectorSpace(dimensions, metric, bits),
        new Readers(prefetcher),
        Caller::unrestricted);
  }

  private CollectionSearcher(
      SearchSource source, VectorSpace space, Readers readers, Supplier<Caller> callers) {
    this.source = source;
    this.space = space;
    this.readers = readers;
    this.callers = callers;
  }

  /** This searcher for one request: every read keeps to the caller's scope, clock and budget. */
  public CollectionSearcher serving(Caller caller) {
    return new CollectionSearcher(source, space, readers, () -> caller);
  }

  /**
   * Runs one search: takes a view, finds candidates and rescores them, ranks, and fetches.
   *
   * @throws RecordNotFoundException if it starts from an id that is not stored
   * @throws SearchTimeoutException if it runs past its time limit
   */
  public SearchOutcome search(SearchSpec request) {
    source.noteSearch();
    return read(
        request.timeoutMillis(),
        view -> {
          NearestVectors vectors = new NearestVectors(view);
          Search search = new Search(view, vectors, request);
          Ranking nearest = search.hasVector() ? vectors.find(search.vectorQuery()) : Ranking.EMPTY;
          Ranking hits = search.rank(nearest);
          return search.fetch(hits, new ReplyFetcher(view));
        });
  }

  /**
   * Runs searches together, so that a page of vectors that several want is requested once. The
   * shared reads are divided among their profiles. If one search fails they all do, and the
   * shortest time limit among them holds for the batch.
   */
  public List<SearchOutcome> searchAll(List<SearchSpec> requests) {
    SearchLimits.checkBatch(requests);
    source.noteSearch();
    Long timeout =
        requests.stream()
            .map(SearchSpec::timeoutMillis)
            .filter(Objects::nonNull)
            .min(Long::compare)
            .orElse(null);
    return read(timeout, view -> MultiSearch.run(view, requests));
  }

  /** Scores the given records exactly, with one batch of reads. */
  public RerankOutcome rerank(RerankSpec request) {
    space.checkQuery(request.vector());
    return read(
        request.timeoutMillis(),
        view -> {
          IdLookup found = IdLookup.of(view, request.ids());
          QueryContext work = view.newContext();
          Shortlist shortlist = new Shortlist(request.vector(), found.docs());
          ScoredDocs scored =
              view.rescorer(request.prefetch())
                  .rescore(view.searcher(), DocumentLayout.VECTOR, shortlist, work);
          int k = Objects.requireNonNullElse(request.k(), found.docs().length);
          Ranking ranking = Ranking.best(scored, k, -1, view.ids());
          SearchOutcome outcome =
              new ReplyFetcher(view).hits(ranking, request.include(), request.prefetch(), work);
          return new RerankOutcome(outcome.hits(), found.missing(), outcome.profile());
        });
  }

  /** Reads records by id, with one batch of reads. */
  public GetOutcome get(List<String> ids, Set<RecordPart> include) {
    SearchLimits.checkIds(ids);
    return read(
        null,
        view -> {
          IdLookup found = IdLookup.of(view, ids);
          return new GetOutcome(
              new ReplyFetcher(view).records(found.docs(), include, PrefetchMode.ADAPTIVE),
              found.missing());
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
    return readers.isEager();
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
        Ids ids = new Ids(view.getIndexReader());
        return body.apply(
            new ReadContext(view, ids, space, source.policy(), readers, caller, deadline));
      } finally {
        source.release(view);
      }
    } catch (IOException e) {
      throw source.explain(e);
    }
  }
}
