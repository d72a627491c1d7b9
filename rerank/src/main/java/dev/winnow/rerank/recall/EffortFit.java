package dev.winnow.rerank.recall;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.internal.search.SearchTrace;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.DoubleStream;
import org.apache.lucene.util.LongHeap;

/**
 * Chooses the effort with the lowest p99 that gives some traced searches a mean recall. It has no
 * clock and does no I/O: cost is counted in codes scored and vectors read.
 *
 * <p>The walk's gap and cap are tried on a grid, and so are the reads' margin and cap. Costs and
 * misses of the two stages add up, so only the best trade-offs of each need to be paired.
 */
final class EffortFit {
  /**
   * A vector costs as much as scoring five codes when it is cached, and a hundred when it comes
   * from disk. A choice that is made between the two is close to the best for both.
   */
  private static final double CODES_PER_READ = 20;

  private static final List<Double> GAPS = geometric(0.01, SearchTrace.MAX_GAP, 1.08);
  private static final List<Double> VISIT_CAPS = geometric(2, SearchTrace.MAX_VISITS, 1.1);
  private static final List<Double> READ_CAPS = geometric(0.03, 30, 1.15);

  /**
   * One stage under one setting, summed over the searches.
   *
   * @param reach the gap or the margin
   * @param cost the p99 of the work plus its mean, which keeps easy queries from using up the cap
   * @param variance of the number of misses, had other queries been drawn
   */
  private record Option(double reach, double cap, double cost, double misses, double variance) {}

  private interface Stage {
    SearchTrace.Outcome[] outcomes(SearchTrace trace, double cap);
  }

  private final List<SearchTrace> traces;
  private final double hits;
  private final int standardErrors;
  private final List<Option> walks;
  private final List<Option> reads;

  /**
   * @param representative whether the traced queries are a sample of those to come. Others may be
   *     harder, so they keep the built-in caps and must clear a target by two standard errors
   */
  EffortFit(List<SearchTrace> traces, boolean representative) {
    this.traces = traces;
    this.hits = traces.stream().mapToInt(SearchTrace::hits).sum();
    this.standardErrors = representative ? 1 : 2;
    Effort loose = Effort.forRecall(Effort.DEFAULT_RECALL);
    walks =
        bestTradeOffs(
            (trace, cap) -> trace.walks(cap, GAPS),
            representative ? VISIT_CAPS : List.of(loose.visits()),
            GAPS);
    reads =
        bestTradeOffs(
            SearchTrace::reads,
            representative ? READ_CAPS : List.of(loose.reads()),
            SearchTrace.MARGINS);
  }

  /** Values of three digits, since replies show them. */
  private static List<Double> geometric(double first, double limit, double factor) {
    return DoubleStream.iterate(first, value -> value <= limit, value -> value * factor)
        .map(value -> BigDecimal.valueOf(value).round(new MathContext(3)).doubleValue())
        .boxed()
        .toList();
  }

  /** The options than which no other is both cheaper and better, cheapest first. */
  private List<Option> bestTradeOffs(Stage stage, List<Double> caps, List<Double> reaches) {
    List<Option> all = new ArrayList<>();
    for (double cap : caps) {
      List<SearchTrace.Outcome[]> outcomes =
          traces.stream().map(trace -> stage.outcomes(trace, cap)).toList();
      for (int i = 0; i < reaches.size(); i++) {
        all.add(sum(reaches.get(i), cap, outcomes, i));
      }
    }
    all.sort(Comparator.comparingDouble(Option::cost));
    List<Option> best = new ArrayList<>();
    for (Option option : all) {
      if (best.isEmpty() || option.misses() < best.getLast().misses()) {
        best.add(option);
      }
    }
    return best;
  }

  private static Option sum(
      double reach, double cap, List<SearchTrace.Outcome[]> outcomes, int column) {
    int n = outcomes.size();
    LongHeap slowest = new LongHeap(n / 100 + 1);
    double work = 0;
    double misses = 0;
    double squares = 0;
    for (SearchTrace.Outcome[] row : outcomes) {
      SearchTrace.Outcome outcome = row[column];
      slowest.insertWithOverflow((long) outcome.work());
      work += outcome.work();
      misses += outcome.misses();
      squares += (double) outcome.misses() * outcome.misses();
    }
    return new Option(reach, cap, slowest.top() + work / n, misses, squares - misses * misses / n);
  }

  /**
   * The cheapest effort whose recall, less its sampling error, reaches the target. If the searches
   * are too few to show that of any, or none is good enough, it is the one that missed least.
   *
   * @param mayEase whether the effort may be less than the built-in one
   */
  RecallCurve.Point pointFor(double target, boolean mayEase) {
    Option walk = walks.getLast();
    Option read = reads.getLast();
    boolean shown = false;
    for (Option w : walks) {
      for (Option r : reads) {
        if (lowerBound(w, r) >= target && (!shown || cost(w, r) < cost(walk, read))) {
          walk = w;
          read = r;
          shown = true;
        }
      }
    }
    Effort builtIn = Effort.forRecall(target);
    boolean walked = traces.stream().anyMatch(SearchTrace::walked);
    boolean chose = !traces.stream().allMatch(SearchTrace::readAll);
    Effort effort =
        new Effort(
            chose ? read.reach() : builtIn.margin(),
            walked ? walk.reach() : builtIn.gap(),
            walked ? walk.cap() : builtIn.visits(),
            chose ? read.cap() : builtIn.reads());
    if (traces.stream().anyMatch(SearchTrace::lacksGraphs)) {
      effort = effort.atLeast(new Effort(effort.margin(), builtIn.gap(), builtIn.visits(), 0));
    }
    return new RecallCurve.Point(
        target,
        shown && mayEase ? effort : effort.atLeast(builtIn),
        rounded(1 - (walk.misses() + read.misses()) / hits),
        lowerBound(walk, read));
  }

  /**
   * The recall less its sampling error, since the best of many efforts is partly the luckiest. On
   * some data a few queries miss nearly everything, and a small sample may have none of those. So
   * the error counts one more query that misses half of its hits.
   */
  private double lowerBound(Option walk, Option read) {
    double unseen = Math.max(1, hits / traces.size() / 2);
    double error = Math.sqrt(walk.variance() + read.variance() + unseen * unseen);
    return rounded(1 - (walk.misses() + read.misses() + 1 + standardErrors * error) / hits);
  }

  private static double rounded(double recall) {
    return Math.max(0, Math.round(1e4 * recall) / 1e4);
  }

  private static double cost(Option walk, Option read) {
    return walk.cost() + CODES_PER_READ * read.cost();
  }
}
