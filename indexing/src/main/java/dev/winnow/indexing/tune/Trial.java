package dev.winnow.indexing.tune;

import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.search.PrefetchMode;
import dev.winnow.indexing.search.ReadContext;
import dev.winnow.indexing.search.SearchLimits;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import dev.winnow.rerank.rescore.NearestSearch;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One search rule, measured on every tuning query.
 *
 * @param visited the mean number of codes scored
 * @param likeDepth a fixed depth that does as much as nine in ten of these searches did
 */
record Trial(
    SearchRule rule,
    RecallTally recalls,
    double pages,
    double visited,
    SearchDepth likeDepth,
    double p50Millis,
    double p99Millis) {
  /**
   * A page costs as much as scoring five codes when it is cached, and a hundred when it comes from
   * disk. A choice that is made between the two is close to the best for both.
   */
  private static final double CODES_PER_PAGE = 25;

  /** A walk of fixed width scores about this many codes for each place in its beam. */
  private static final int VISITS_PER_PLACE = 10;

  static Trial run(
      ReadContext call,
      List<RightAnswer> answers,
      @Nullable DocFilter filter,
      int k,
      SearchRule rule)
      throws IOException {
    NearestSearch search =
        new NearestSearch(
            call.searcher(), DocumentLayout.VECTOR, call.rescorer(PrefetchMode.ADAPTIVE));
    RecallTally recalls = new RecallTally();
    int n = answers.size();
    long[] nanos = new long[n];
    long[] reads = new long[n];
    long[] visits = new long[n];
    double pages = 0;
    for (int i = 0; i < n; i++) {
      RightAnswer answer = answers.get(i);
      QueryContext work = call.newContext();
      long start = System.nanoTime();
      ScoredDocs found = search.find(answer.search(rule, filter), work);
      nanos[i] = System.nanoTime() - start;
      recalls.add(answer.recallOf(found), answer.hits());
      reads[i] = work.profile().candidates();
      visits[i] = work.profile().visited();
      pages += work.profile().pages();
    }
    return new Trial(
        rule,
        recalls,
        pages / n,
        (double) Arrays.stream(visits).sum() / n,
        depth(k, percentile(reads, 0.9), percentile(visits, 0.9) / VISITS_PER_PLACE),
        percentile(nanos, 0.5) / 1e6,
        percentile(nanos, 0.99) / 1e6);
  }

  /** The nearest depth that a request may name. */
  static SearchDepth depth(int k, long candidates, long ef) {
    return new SearchDepth(
        k,
        Math.clamp(candidates, k, SearchLimits.MAX_CANDIDATES),
        Math.clamp(ef, 1, SearchLimits.MAX_CANDIDATES));
  }

  private static long percentile(long[] values, double share) {
    Arrays.sort(values);
    return values[(int) Math.ceil(share * values.length) - 1];
  }

  /**
   * The mean work of a query in page reads. It is counted, not timed, so that the choice does not
   * depend on what else the machine is doing or on what happens to be cached.
   */
  double cost() {
    return pages + visited / CODES_PER_PAGE;
  }

  /** A trial without a single miss counts, since no other could do better on these queries. */
  boolean reaches(double target) {
    return recalls.lowerBound() >= target || recalls.mean() == 1;
  }
}
