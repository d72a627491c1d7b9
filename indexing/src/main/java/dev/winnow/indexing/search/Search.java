package dev.winnow.indexing.search;

import static dev.winnow.indexing.record.DocumentLayout.VECTOR;

import dev.winnow.indexing.request.RecordNotFoundException;
import dev.winnow.indexing.request.SearchDefaults;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.search.CandidateSearch;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One request on its way: shortlist, rescore, rank, fetch. A batch takes the first two steps apart
 * so that it can rescore many shortlists together. For one thread.
 */
final class Search {
  /** A hybrid search fuses at least this many of each ranking. */
  private static final int MIN_FUSED = 100;

  private final ReadContext call;
  private final SearchSpec request;
  private final VectorSpace space;
  private final @Nullable SearchDefaults tuned;
  private final QueryContext context;
  private final Rescorer rescorer;
  private final float @Nullable [] vector;
  private final @Nullable TextQuery text;

  /** The record that a search by id starts from and leaves out, or -1. */
  private final int origin;

  /** Checks the request against the collection. */
  Search(ReadContext call, SearchSpec request, VectorSpace space, @Nullable SearchDefaults tuned)
      throws IOException {
    this.call = call;
    this.request = request;
    this.space = space;
    this.tuned = tuned;
    context = call.newContext();
    rescorer = call.rescorer(request.prefetch());
    text = request.text() == null ? null : new TextQuery(call.searcher(), request.text());
    if (request.id() != null) {
      origin = call.ids().find(request.id());
      if (origin < 0) {
        throw new RecordNotFoundException(request.id());
      }
      vector = rescorer.read(call.searcher(), VECTOR, new int[] {origin}, call.newContext())[0];
    } else {
      origin = -1;
      vector = request.vector();
      if (vector != null) {
        space.checkQuery(vector);
      }
    }
  }

  SearchOutcome run() throws IOException {
    if (request.groupBy() != null) {
      return finish(new Grouping(call, request, request.groupBy(), this).bestOfEachGroup());
    }
    return finish(rank(listLength(), call.matcher(request.filter()), 0));
  }

  /** Whether {@link #shortlist()} and {@link #resume} can take the place of {@link #run}. */
  boolean hasOneShortlist() {
    return vector != null && !request.exact() && request.groupBy() == null;
  }

  Shortlist shortlist() throws IOException {
    return shortlist(listLength(), call.matcher(request.filter()));
  }

  private Shortlist shortlist(int n, @Nullable DocFilter filter) throws IOException {
    SearchDepth depth = space.depth(n, request.oversample(), request.ef(), tuned);
    if (filter != null && request.oversample() == null && tuned == null) {
      depth = depth.forFilter();
    }
    if (origin >= 0) {
      depth = new SearchDepth(depth.k() + 1, depth.candidates() + 1, depth.ef());
    }
    return CandidateSearch.find(
        call.reader(), VECTOR, Objects.requireNonNull(vector), depth, filter, context);
  }

  /** Goes on from the rescored shortlist, and counts {@code work} as this search's. */
  SearchOutcome resume(ScoredDocs rescored, Profile work) throws IOException {
    context.add(work);
    DocFilter filter = text == null ? null : call.matcher(request.filter());
    return finish(rank(rescored, listLength(), filter, 0));
  }

  /** How long a ranking must be to give the request its hits. */
  int listLength() {
    return vector != null && text != null ? Math.max(request.k(), MIN_FUSED) : request.k();
  }

  /**
   * The best n that pass the filter, or for a hybrid search the best n of each ranking, fused.
   * There are fewer than n only when no more records qualify.
   *
   * @param ranksTaken how many ranks earlier calls have used up
   */
  Ranking rank(int n, @Nullable DocFilter filter, long ranksTaken) throws IOException {
    if (vector == null) {
      return byWords(n, filter);
    }
    ScoredDocs rescored =
        request.exact()
            ? rescorer.scan(call.searcher(), VECTOR, vector, withOrigin(n), filter, context)
            : rescorer.rescore(call.searcher(), VECTOR, shortlist(n, filter), context);
    return rank(rescored, n, filter, ranksTaken);
  }

  private Ranking rank(ScoredDocs rescored, int n, @Nullable DocFilter filter, long ranksTaken)
      throws IOException {
    Ranking nearest = Ranking.best(rescored, n, origin, call.ids());
    if (text != null) {
      return Ranking.fuse(nearest, byWords(n, filter), ranksTaken, call.ids());
    }
    // As a float, a score that was printed in one reply passes as min_score in the next.
    return request.minScore() == null ? nearest : nearest.atLeast(request.minScore().floatValue());
  }

  private Ranking byWords(int n, @Nullable DocFilter filter) throws IOException {
    long start = System.nanoTime();
    ScoredDocs best = Objects.requireNonNull(text).best(withOrigin(n), filter, context);
    context.add(new Profile(0, 0, 0, 0, 0, 0, 0, System.nanoTime() - start, 0));
    return Ranking.best(best, n, origin, call.ids());
  }

  private int withOrigin(int n) {
    return origin < 0 ? n : n + 1;
  }

  private SearchOutcome finish(Ranking ranking) throws IOException {
    return call.finish(
        ranking.first(request.k()), request.include(), request.prefetch(), context.profile());
  }
}
