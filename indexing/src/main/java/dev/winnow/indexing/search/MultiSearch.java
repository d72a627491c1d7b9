package dev.winnow.indexing.search;

import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.request.SearchDefaults;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.Shortlist;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs many searches on one view, rescoring their shortlists together. For one thread. */
final class MultiSearch {
  /** Bounds memory: at this many waiting candidates they are rescored before more are found. */
  private static final int MAX_WAITING_CANDIDATES = 2 * SearchLimits.MAX_CANDIDATES;

  private final ReadContext call;
  private final List<SearchSpec> requests;
  private final List<Search> searches = new ArrayList<>();
  private final SearchOutcome[] results;
  private final List<Integer> waiting = new ArrayList<>();
  private final List<Shortlist> shortlists = new ArrayList<>();
  private long waitingCandidates;

  /** Checks every request before any is run. */
  MultiSearch(
      ReadContext call,
      List<SearchSpec> requests,
      VectorSpace space,
      @Nullable SearchDefaults tuned)
      throws IOException {
    this.call = call;
    this.requests = requests;
    results = new SearchOutcome[requests.size()];
    for (SearchSpec request : requests) {
      try {
        searches.add(new Search(call, request, space, tuned));
      } catch (IllegalArgumentException e) {
        throw new InvalidInputException("searches[" + searches.size() + "]: " + e.getMessage(), e);
      }
    }
  }

  List<SearchOutcome> run() throws IOException {
    for (PrefetchMode mode : PrefetchMode.values()) {
      for (int i = 0; i < results.length; i++) {
        if (requests.get(i).prefetch() == mode) {
          start(i, mode);
        }
      }
      rescoreWaiting(mode);
    }
    return List.of(results);
  }

  private void start(int index, PrefetchMode mode) throws IOException {
    Search search = searches.get(index);
    if (!search.hasOneShortlist()) {
      results[index] = search.run();
      return;
    }
    Shortlist shortlist = search.shortlist();
    waiting.add(index);
    shortlists.add(shortlist);
    waitingCandidates += shortlist.docs().length;
    if (waitingCandidates >= MAX_WAITING_CANDIDATES) {
      rescoreWaiting(mode);
    }
  }

  private void rescoreWaiting(PrefetchMode mode) throws IOException {
    if (waiting.isEmpty()) {
      return;
    }
    QueryContext shared = call.newContext();
    List<ScoredDocs> rescored =
        call.rescorer(mode).rescoreAll(call.searcher(), DocumentLayout.VECTOR, shortlists, shared);
    long from = 0;
    for (int i = 0; i < waiting.size(); i++) {
      long to = from + shortlists.get(i).docs().length;
      Profile share = share(shared.profile(), from, to, Math.max(1, waitingCandidates));
      int index = waiting.get(i);
      results[index] = searches.get(index).resume(rescored.get(i), share);
      from = to;
    }
    waiting.clear();
    shortlists.clear();
    waitingCandidates = 0;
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
