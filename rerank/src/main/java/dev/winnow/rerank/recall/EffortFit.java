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
 * misses of the two stages add up, so only the best trade-offs of each need to be paired. A scan
 * counts as the longest walk.
 */
final class EffortFit {
  /**
   * A vector costs as much as scoring five codes when it is cached, and a hundred when it comes
   * from disk. A choice that is made between the two is close to the best for both.
   */
  private static final double CODES_PER_READ = 20;

  private static final double LEAST_MARGIN = SearchTrace.MARGINS.getFirst();
  private static final List<Double> GAPS = geometric(0.01, SearchTrace.MAX_GAP, 1.08);
  private static final List<Double> VISIT_CAPS = geometric(2, SearchTrace.MAX_VISITS, 1.1);
  private static final List<Double> READ_CAPS = geometric(0.03, 30, 1.15);

  // A gap that never ends a walk, and so high a cap that a search scans at once instead.
  private static final double SCAN_GAP = 10;
  private static final double SCAN_VISITS = 1e6;

  /**
   * One stage under one setting, summed over the searches.
   *
   * @param reach the gap or the margin
   * @param cost the p99 of the work plus its mean, which keeps easy queries from using up the cap
   * @param variance of the number of misses, had other queries been drawn
   */
  private record Option(double reach, double cap, double cost, double misses, double variance) {
    boolean isScan() {
      return cap == SCAN_VISITS;
    }
  }

  private interface Stage {
    SearchTrace.Outcome[] outcomes(SearchTrace trace, double cap);
  }

  /**
   * The best trade-offs of both stages, and by how many standard errors they must clear a target.
   */
  private record Menu(List<Option> walks, List<Option> reads, int standardErrors) {}

  /** A pair from a menu, and whether it is shown to reach the target. */
  private record Choice(Option walk, Option read, double lowerBound, boolean shown) {
    /**
     * Whether its reads may be less than the built-in ones. They were measured after a walk, and a
     * scan finds rivals for the neighbours that such a walk missed.
     */
    boolean isSure() {
      return shown && !walk.isScan();
    }
  }

  private final List<SearchTrace> traces;
  private final double hits;

  /** With the built-in caps, for queries that may be harder than those that were traced. */
  private final Menu loose;

  /** For the queries to come. */
  private final Menu usual;

  /**
   * @param representative whether the traced queries are a sample of those to come
   */
  EffortFit(List<SearchTrace> traces, boolean representative) {
    this.traces = traces;
    this.hits = traces.stream().mapToInt(SearchTrace::hits).sum();
    Effort builtIn = Effort.forRecall(Effort.DEFAULT_RECALL);
    this.loose = menu(List.of(builtIn.visits()), List.of(builtIn.reads()), 2);
    this.usual = representative ? menu(VISIT_CAPS, READ_CAPS, 1) : loose;
  }

  private Menu menu(List<Double> visitCaps, List<Double> readCaps, int standardErrors) {
    List<Option> walks = options((trace, cap) -> trace.walks(cap, GAPS), visitCaps, GAPS);
    walks.add(sum(SCAN_GAP, SCAN_VISITS, traces.stream().map(SearchTrace::scan).toList()));
    return new Menu(
        bestTradeOffs(walks),
        bestTradeOffs(options(SearchTrace::reads, readCaps, SearchTrace.MARGINS)),
        standardErrors);
  }

  /** Values of three digits, since replies show them. */
  private static List<Double> geometric(double first, double limit, double factor) {
    return DoubleStream.iterate(first, value -> value <= limit, value -> value * factor)
        .map(value -> BigDecimal.valueOf(value).round(new MathContext(3)).doubleValue())
        .boxed()
        .toList();
  }

  private List<Option> options(Stage stage, List<Double> caps, List<Double> reaches) {
    List<Option> all = new ArrayList<>();
    for (double cap : caps) {
      List<SearchTrace.Outcome[]> rows =
          traces.stream().map(trace -> stage.outcomes(trace, cap)).toList();
      for (int i = 0; i < reaches.size(); i++) {
        int column = i;
        all.add(sum(reaches.get(i), cap, rows.stream().map(row -> row[column]).toList()));
      }
    }
    return all;
  }

  /** The options than which no other is both cheaper and better, cheapest first. */
  private static List<Option> bestTradeOffs(List<Option> all) {
    all.sort(Comparator.comparingDouble(Option::cost));
    List<Option> best = new ArrayList<>();
    for (Option option : all) {
      if (best.isEmpty() || option.misses() < best.getLast().misses()) {
        best.add(option);
      }
    }
    return best;
  }

  private static Option sum(double reach, double cap, List<SearchTrace.Outcome> outcomes) {
    int n = outcomes.size();
    LongHeap slowest = new LongHeap(n / 100 + 1);
    double work = 0;
    double misses = 0;
    double squares = 0;
    for (SearchTrace.Outcome outcome : outcomes) {
      slowest.insertWithOverflow((long) outcome.work());
      work += outcome.work();
      misses += outcome.misses();
      squares += (double) outcome.misses() * outcome.misses();
    }
    return new Option(reach, cap, slowest.top() + work / n, misses, squares - misses * misses / n);
  }

  /**
   * The efforts for a target. Only a loose effort is ever raised to the built-in one: a tight cap
   * comes with a wide gap, which under the built-in cap would walk many times too far.
   *
   * @param mayEase whether they may be less than the built-in one
   */
  RecallCurve.Point pointFor(double target, boolean mayEase) {
    Effort builtIn = Effort.forRecall(target);
    boolean lacksGraphs = traces.stream().anyMatch(SearchTrace::lacksGraphs);
    Choice safe = choose(loose, target);
    Effort least =
        safe.isSure() && mayEase
            ? new Effort(
                LEAST_MARGIN,
                lacksGraphs ? builtIn.gap() : 0,
                builtIn.visits(),
                builtIn.reads(),
                lacksGraphs ? builtIn.patience() : 0)
            : builtIn;
    Effort looseEffort = effort(safe, builtIn).atLeast(least);
    Choice best = choose(usual, target);
    boolean trusted = best.isSure() && mayEase && !lacksGraphs;
    Choice chosen = trusted || !safe.shown() ? best : safe;
    return new RecallCurve.Point(
        target,
        trusted ? effort(best, builtIn) : looseEffort,
        looseEffort,
        rounded(1 - (chosen.walk().misses() + chosen.read().misses()) / hits),
        chosen.lowerBound());
  }

  /**
   * The cheapest pair whose recall, less its sampling error, reaches the target. If the searches
   * are too few to show that of any, or none is good enough, it is the one that missed least.
   */
  private Choice choose(Menu menu, double target) {
    List<Option> walks = walksWorthTrying(menu, target);
    Option walk = walks.getLast();
    Option read = menu.reads().getLast();
    boolean shown = false;
    for (Option w : walks) {
      for (Option r : menu.reads()) {
        if (lowerBound(menu, w, r) >= target && (!shown || cost(w, r) < cost(walk, read))) {
          walk = w;
          read = r;
          shown = true;
        }
      }
    }
    return new Choice(walk, read, lowerBound(menu, walk, read), shown);
  }

  /**
   * A scan of a large collection takes a hundred times as long as a walk, so a stray miss must not
   * call for one. It stays only if the longest walk clearly makes half of the misses allowed.
   */
  private List<Option> walksWorthTrying(Menu menu, double target) {
    List<Option> walks = menu.walks();
    if (walks.size() == 1 || !walks.getLast().isScan()) {
      return walks;
    }
    Option longest = walks.get(walks.size() - 2);
    boolean fallsShort =
        longest.misses() - 2 * Math.sqrt(longest.variance()) > (1 - target) * hits / 2;
    return fallsShort ? walks : walks.subList(0, walks.size() - 1);
  }

  /** A stage of which the searches say nothing keeps its built-in setting. */
  private Effort effort(Choice choice, Effort builtIn) {
    boolean walked = traces.stream().anyMatch(SearchTrace::walked);
    boolean chose = !traces.stream().allMatch(SearchTrace::readAll);
    return new Effort(
        chose ? choice.read().reach() : builtIn.margin(),
        walked ? choice.walk().reach() : builtIn.gap(),
        walked ? choice.walk().cap() : builtIn.visits(),
        chose ? choice.read().cap() : builtIn.reads(),
        walked ? 0 : builtIn.patience());
  }

  /**
   * The recall less its sampling error. On some data a few queries miss nearly everything, and a
   * small sample may have none of those. So the error counts one more query that misses half of its
   * hits.
   *
   * <p>The best of many efforts is also partly the luckiest, the more so the fewer misses there are
   * to tell them apart. A count of rare events varies by its square root, so two of those are the
   * least that is allowed for.
   */
  private double lowerBound(Menu menu, Option walk, Option read) {
    double misses = walk.misses() + read.misses();
    double unseen = Math.max(1, hits / traces.size() / 2);
    double error = Math.sqrt(walk.variance() + read.variance() + unseen * unseen);
    double allowance = Math.max(menu.standardErrors() * error, 2 * Math.sqrt(misses + 1));
    return rounded(1 - (misses + 1 + allowance) / hits);
  }

  private static double rounded(double recall) {
    return Math.max(0, Math.round(1e4 * recall) / 1e4);
  }

  private static double cost(Option walk, Option read) {
    return walk.cost() + CODES_PER_READ * read.cost();
  }
}
