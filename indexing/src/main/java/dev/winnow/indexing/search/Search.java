package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.request.RecordNotFoundException;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchSpec;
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
  /** A hybrid search fuses at least this many of each ranking. */
  private static final int MIN_FUSED = 100;

  private final ReadContext read;
  private final SearchSpec request;
  private final QueryContext work;
  private final float @Nullable [] vector;
  private final @Nullable TextQuery text;
  private final @Nullable DocFilter filter;

  /** The record that a search by id starts from and leaves out, or -1. */
  private final int origin;

  /** Checks the request against the collection. */
  Search(ReadContext read, SearchSpec request) throws IOException {
    this.read = read;
    this.request = request;
    work = read.newContext();
    text = request.text() == null ? null : new TextQuery(read.searcher(), request.text());
    filter = read.matcher(eligible(request));
    if (request.id() != null) {
      int[] found = IdLookup.of(read, List.of(request.id())).docs();
      if (found.length == 0) {
        throw new RecordNotFoundException(request.id());
      }
      origin = found[0];
      vector = vectorsOf(found)[0];
    } else {
      origin = -1;
      vector = request.vector();
      if (vector != null) {
        read.space().checkQuery(vector);
      }
    }
  }

  private static RecordFilter eligible(SearchSpec request) {
    return request.groupBy() == null
        ? request.filter()
        : new RecordFilter.And(
            List.of(request.filter(), new RecordFilter.SingleValued(request.groupBy())));
  }

  private float[][] vectorsOf(int[] docs) throws IOException {
    return read.rescorer(request.prefetch())
        .read(read.searcher(), DocumentLayout.VECTOR, docs, read.newContext());
  }

  boolean hasVector() {
    return vector != null;
  }

  boolean isFiltered() {
    return filter != null;
  }

  /** The nearest vectors that {@link #rank} starts from. Only if {@link #hasVector}. */
  NearestVectors.Query vectorQuery() {
    return vectorQuery(listLength(), filter);
  }

  private NearestVectors.Query vectorQuery(int n, @Nullable DocFilter among) {
    var effort =
        new NearestVectors.Effort(
            request.oversample(), request.ef(), request.exact(), request.prefetch());
    return new NearestVectors.Query(Objects.requireNonNull(vector), among, n, origin, effort, work);
  }

  /** How many of the nearest vectors, and of the best texts, the search starts from. */
  private int listLength() {
    if (text != null) {
      return vector == null ? request.k() : Math.max(request.k(), MIN_FUSED);
    }
    return request.groupBy() == null ? request.k() : Grouping.longer(request.k(), request.k());
  }

  /** Chooses the hits, and their order. */
  Ranking rank(Ranking nearest) throws IOException {
    Ranking ranking = withWords(nearest, listLength(), filter, 0);
    if (request.groupBy() != null) {
      Grouping grouping =
          new Grouping(read, request, Objects.requireNonNull(filter), this::anotherRound);
      ranking = grouping.leaders(ranking, listLength());
    }
    return ranking.page(0, request.k());
  }

  SearchOutcome fetch(Ranking hits, ReplyFetcher reply) throws IOException {
    return reply.hits(hits, request.include(), request.prefetch(), work);
  }

  private Ranking anotherRound(int n, DocFilter among, long ranksTaken) throws IOException {
    Ranking nearest =
        hasVector() ? new NearestVectors(read).find(vectorQuery(n, among)) : Ranking.EMPTY;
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
    work.add(new Profile(0, 0, 0, 0, 0, 0, 0, System.nanoTime() - start, 0));
    Ranking byWords = Ranking.best(best, n, origin, read.ids());
    return vector == null ? byWords : RankFusion.fuse(nearest, byWords, ranksTaken, read.ids());
  }
}
