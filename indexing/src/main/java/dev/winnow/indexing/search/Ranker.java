package dev.winnow.indexing.search;

import dev.winnow.indexing.search.Scoring.Part;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds the page of a search that is more than the nearest vectors. For the caller's ids, a given
 * depth, ranks or token vectors, a {@link ListRanker} has all the candidates. Any other score takes
 * a {@link ThresholdRanker}. It is large, so it lives only while its search runs.
 */
final class Ranker {
  /** The lengths at which a ranking is settled. See {@link #pageInSteps}. */
  private static final int[] STEPS = {10, 30, 100, 300, 1_000, 3_000, SearchLimits.MAX_K};

  private final Search search;
  private final SearchSpec request;
  private final Scoring scoring;
  private final @Nullable ListRanker list;

  Ranker(Search search) throws IOException {
    this.search = search;
    request = search.request;
    scoring = new Scoring(search);
    list = request.isListed() ? new ListRanker(search, scoring) : null;
  }

  /** How many of the nearest vectors a ranker will ask for first. */
  static int firstLength(SearchSpec request, int pool, @Nullable LateInteraction tokens) {
    if (!request.hasParts()) {
      return request.groupBy() == null ? pool : Grouping.firstLength(pool * request.groupSize());
    }
    int step = steps(request, pool)[0];
    int n = request.isListed() ? ListRanker.depthFor(step, request, tokens) : step;
    return request.ranksBySum() ? ThresholdRanker.firstLength(n) : n;
  }

  Ranking page() throws IOException {
    if (request.groupBy() != null) {
      return new Grouping(search, this).page();
    }
    return pageInSteps(n -> best(Part.WHOLE, n, search.filter), Ranking.Entry::doc);
  }

  /** The best n among some documents, or among all for null; fewer only if no more qualify. */
  Ranking best(Part part, int n, @Nullable DocFilter among) throws IOException {
    if (list != null) {
      return list.best(part, n, among);
    }
    return request.sumsScores()
        ? new ThresholdRanker(search, scoring, part, n).best(among)
        : search.nearest(n, among);
  }

  /** Makes a list of candidates deep enough to give the best n. */
  void prepareFor(int n) throws IOException {
    if (list != null) {
      list.listFor(n);
    }
  }

  /** Takes more candidates, for a list that has too few groups. Returns false if there are none. */
  boolean deepen() throws IOException {
    return list != null && list.deepen();
  }

  /** The caller's ids that are not stored. */
  List<String> missing() {
    return list == null ? List.of() : list.missing();
  }

  /**
   * A deeper search may find a record that a shallower one missed, and would so push a hit of one
   * page onto the next. So every page settles the first ten places in the same way, then the first
   * thirty, and so on. What is found late takes a later place.
   *
   * @param identity what must not come twice
   */
  Ranking pageInSteps(IOFunction<Integer, Ranking> best, Function<Ranking.Entry, Object> identity)
      throws IOException {
    Map<Object, Ranking.Entry> settled = new LinkedHashMap<>();
    int[] steps = steps(request, search.pool);
    for (int n : steps) {
      prepareFor(n);
      for (Ranking.Entry entry : best.apply(n).entries()) {
        if (settled.size() < n) {
          settled.putIfAbsent(identity.apply(entry), entry);
        }
      }
      if (settled.size() < n) {
        break;
      }
    }
    Ranking page =
        search.pageOf(new Ranking(List.copyOf(settled.values())).atLeast(request.minScore()));
    // Across two steps, a record that was found late may score above an earlier one.
    return steps.length == 1 ? page : Ranking.of(page.entries(), search.read.ids());
  }

  private static int[] steps(SearchSpec request, int pool) {
    boolean isFixed =
        request.ids() != null
            || request.fusionOrDefault().depth() != null
            || request.diversity() > 0;
    boolean isSure =
        request.isListed()
            ? !request.isHybrid() && (request.boost().isEmpty() || request.exact())
            : (request.vector() == null && request.id() == null) || request.exact();
    if (isFixed || isSure) {
      return new int[] {pool};
    }
    int first = request.joinsTwoLists() ? ListRanker.MIN_DEPTH : 0;
    int last = Arrays.stream(STEPS).filter(n -> n >= Math.max(first, pool)).min().orElseThrow();
    return Arrays.stream(STEPS).filter(n -> n >= first && n <= last).toArray();
  }
}
