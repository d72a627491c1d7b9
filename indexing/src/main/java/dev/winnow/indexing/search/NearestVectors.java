package dev.winnow.indexing.search;

import static dev.winnow.indexing.record.DocumentLayout.VECTOR;

import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.search.CandidateSearch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The first two steps of every search by vector: finds candidates among the codes in RAM, then
 * rescores them on their full vectors from disk. For one thread.
 */
final class NearestVectors {
  /** Bounds memory: at this many waiting candidates they are rescored before more are found. */
  private static final int MAX_WAITING_CANDIDATES = 2 * SearchLimits.MAX_CANDIDATES;

  /**
   * What to find.
   *
   * @param filter the documents that qualify, or null for all
   * @param hits how many are wanted; fewer are found only if no more qualify
   * @param leaveOut a document that must not be found, or -1
   * @param work where the work is counted
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Query(
      float[] vector,
      @Nullable DocFilter filter,
      int hits,
      int leaveOut,
      Effort effort,
      QueryContext work) {}

  /** How hard to look, and how to read. Null leaves a setting to the collection. */
  record Effort(
      @Nullable Double oversample, @Nullable Integer ef, boolean exact, PrefetchMode prefetch) {}

  private record Waiting(int index, Query query, Shortlist shortlist) {}

  private final ReadContext read;

  NearestVectors(ReadContext read) {
    this.read = read;
  }

  /** The nearest documents, with their exact scores. */
  Ranking find(Query query) throws IOException {
    Rescorer rescorer = read.rescorer(query.effort().prefetch());
    if (query.effort().exact()) {
      int n = query.leaveOut() < 0 ? query.hits() : query.hits() + 1;
      return best(
          query,
          rescorer.scan(read.searcher(), VECTOR, query.vector(), n, query.filter(), query.work()));
    }
    return best(query, rescorer.rescore(read.searcher(), VECTOR, candidates(query), query.work()));
  }

  /**
   * What {@link #find} gives for each query. A page that several want is requested once, and the
   * shared reads are divided among their tallies.
   */
  List<Ranking> findAll(List<Query> queries) throws IOException {
    Ranking[] found = new Ranking[queries.size()];
    for (PrefetchMode mode : PrefetchMode.values()) {
      List<Waiting> waiting = new ArrayList<>();
      for (int i = 0; i < found.length; i++) {
        Query query = queries.get(i);
        if (query.effort().prefetch() != mode) {
          continue;
        }
        if (query.effort().exact()) {
          found[i] = find(query);
        } else {
          waiting.add(new Waiting(i, query, candidates(query)));
        }
        if (candidatesOf(waiting) >= MAX_WAITING_CANDIDATES) {
          rescoreTogether(waiting, mode, found);
          waiting.clear();
        }
      }
      rescoreTogether(waiting, mode, found);
    }
    return List.of(found);
  }

  private Shortlist candidates(Query query) throws IOException {
    Effort effort = query.effort();
    SearchDepth depth =
        read.space().depth(query.hits(), effort.oversample(), effort.ef(), read.tuned());
    if (query.filter() != null && effort.oversample() == null && read.tuned() == null) {
      depth = depth.forFilter();
    }
    if (query.leaveOut() >= 0) {
      depth = new SearchDepth(depth.k() + 1, depth.candidates() + 1, depth.ef());
    }
    return CandidateSearch.find(
        read.reader(), VECTOR, query.vector(), depth, query.filter(), query.work());
  }

  private void rescoreTogether(List<Waiting> waiting, PrefetchMode mode, Ranking[] found)
      throws IOException {
    QueryContext shared = read.newContext();
    List<Shortlist> shortlists = waiting.stream().map(Waiting::shortlist).toList();
    List<ScoredDocs> rescored =
        read.rescorer(mode).rescoreAll(read.searcher(), VECTOR, shortlists, shared);
    long candidates = Math.max(1, candidatesOf(waiting));
    long from = 0;
    for (int i = 0; i < waiting.size(); i++) {
      Query query = waiting.get(i).query();
      long to = from + shortlists.get(i).docs().length;
      query.work().add(share(shared.profile(), from, to, candidates));
      found[waiting.get(i).index()] = best(query, rescored.get(i));
      from = to;
    }
  }

  private Ranking best(Query query, ScoredDocs rescored) throws IOException {
    return Ranking.best(rescored, query.hits(), query.leaveOut(), read.ids());
  }

  private static long candidatesOf(List<Waiting> waiting) {
    return waiting.stream().mapToLong(one -> one.shortlist().docs().length).sum();
  }

  /** The part of the work that falls to some of the candidates. The parts add up to the whole. */
  private static Profile share(Profile work, long from, long to, long candidates) {
    LongUnaryOperator part = whole -> whole * to / candidates - whole * from / candidates;
    return new Profile(
        part.applyAsLong(work.candidates()),
        part.applyAsLong(work.visited()),
        part.applyAsLong(work.pages()),
        part.applyAsLong(work.runs()),
        part.applyAsLong(work.prefetchedPages()),
        part.applyAsLong(work.wastedPages()),
        part.applyAsLong(work.stalls()),
        part.applyAsLong(work.searchNanos()),
        part.applyAsLong(work.rescoreNanos()));
  }
}
