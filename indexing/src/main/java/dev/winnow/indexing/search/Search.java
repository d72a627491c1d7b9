package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One request, bound to a view: it says which nearest vectors it needs, and ranks its hits once it
 * has them. {@link CollectionSearcher#search} takes it through those steps. For one thread.
 */
final class Search {
  /** Roughly what a document takes in the rankings that it passes through. */
  private static final long ENTRY_BYTES = 128;

  private final ReadContext read;
  private final NearestVectors vectors;
  private final SearchSpec request;
  private final ListLengths lengths;
  private final QueryContext work;
  private final float @Nullable [] vector;
  private final @Nullable TextQuery text;
  private final @Nullable DocFilter filter;

  /** The record that a search by id starts from and leaves out, or -1. */
  private final int origin;

  /** Checks the request against the collection. */
  Search(ReadContext read, NearestVectors vectors, SearchSpec request) throws IOException {
    this.read = read;
    this.vectors = vectors;
    this.request = request;
    lengths = ListLengths.of(request);
    work = read.newContext();
    text =
        request.text() == null
            ? null
            : new TextQuery(
                read.textSearcher(),
                read.settings().analyzer(),
                read.settings().analyzerVersion(),
                request.text());
    filter = read.matcher(eligible(request));
    if (request.id() != null) {
      int[] found = read.find(List.of(request.id())).docs();
      if (found.length == 0) {
        throw new RecordNotFoundException(request.id());
      }
      origin = found[0];
      vector =
          read.rescorer(request.prefetch())
              .readVerified(read.searcher(), DocumentLayout.VECTOR, found, read.newContext())[0];
    } else {
      origin = -1;
      vector = request.vector();
      if (vector != null) {
        read.settings().checkQuery(vector);
      }
    }
    long entries = lengths.list() + (long) lengths.pool() * request.groupSize();
    read.caller().reserve().accept(entries * ENTRY_BYTES);
  }

  private static RecordFilter eligible(SearchSpec request) {
    return request.groupBy() == null
        ? request.filter()
        : new RecordFilter.And(
            List.of(request.filter(), new RecordFilter.SingleValued(request.groupBy())));
  }

  boolean hasVector() {
    return vector != null;
  }

  boolean isFiltered() {
    return filter != null;
  }

  /** The nearest vectors that {@link #finish} starts from. Only if {@link #hasVector}. */
  NearestVectors.Query vectorQuery() {
    return vectorQuery(lengths.list(), filter);
  }

  private NearestVectors.Query vectorQuery(int n, @Nullable DocFilter among) {
    var parameters =
        new RecallPolicy.Parameters(lengths.oversample(), request.ef(), request.recall());
    return new NearestVectors.Query(
        Objects.requireNonNull(vector),
        among,
        n,
        origin,
        parameters,
        request.exact(),
        request.prefetch(),
        work);
  }

  /** Ranks the nearest vectors with the best texts, then groups, diversifies, pages and fetches. */
  SearchOutcome finish(Ranking nearest) throws IOException {
    return read.hits(request, rank(nearest), List.of(), work);
  }

  private Ranking rank(Ranking nearest) throws IOException {
    Ranking ranking = withWords(nearest, lengths.list(), filter, 0);
    if (request.groupBy() == null) {
      return pageOf(ranking);
    }
    Grouping groups =
        new Grouping(read, request, lengths, Objects.requireNonNull(filter), this::anotherRound);
    return groups.withMembers(pageOf(groups.leaders(ranking)));
  }

  private Ranking pageOf(Ranking ranking) throws IOException {
    Ranking pool = ranking.page(0, lengths.pool());
    Ranking ordered = request.diversity() > 0 ? Diversity.pick(read, request, pool) : pool;
    return ordered.page(request.offset(), request.k());
  }

  private Ranking anotherRound(int n, DocFilter among, long ranksTaken) throws IOException {
    Ranking nearest = hasVector() ? vectors.find(vectorQuery(n, among)) : Ranking.EMPTY;
    return withWords(nearest, n, among, ranksTaken);
  }

  /** Joins the n nearest with the n best texts, if the search has both. */
  private Ranking withWords(Ranking nearest, int n, @Nullable DocFilter among, long ranksTaken)
      throws IOException {
    if (text == null) {
      // As a float, a score that was printed in one reply passes as min_score in the next.
      Double minScore = request.minScore();
      return minScore == null ? nearest : nearest.atLeast(minScore.floatValue());
    }
    long start = System.nanoTime();
    ScoredDocs best = text.best(origin < 0 ? n : n + 1, among, work);
    work.add(Profile.ofSearch(0, System.nanoTime() - start));
    Ranking byWords = Ranking.best(best, n, origin, read.ids());
    if (vector == null) {
      return byWords;
    }
    FusionSpec fusion = Objects.requireNonNullElse(request.fusion(), FusionSpec.DEFAULT);
    return Ranking.fuse(fusion, nearest, byWords, ranksTaken, read.ids());
  }
}
