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
import org.jspecify.annotations.Nullable;

/**
 * Chooses the effort with the lowest p99 that gives some traced searches a mean recall. It has no
 * clock and does no I/O: cost is counted in codes scored and vectors read.
 *
 * <p>The walk's gap and cap are tried on a grid, and so are the reads' margin and cap. Costs and
 * misses of the two stages add up, so only the best trade-offs of each need to be paired.
 */
final class EffortFit {
  /**
   * It loses few neighbours where their scores lie well apart, as those of most embeddings do.
   * Making up for what a narrower one loses takes about as long as it saves.
   */
  static final double NARROW_DOUBT = 2;

  /** A visit takes this share of its usual time under the narrow doubt, or a little less. */
  private static final double NARROW_VISIT = 0.93;

  /** Where the longest walk misses less than this share, the data is not too hard for a graph. */
  private static final double STRAY_MISSES = 0.01;

  /** A scan in place of the walk, for working out a recall. It misses nothing. */
  private static final Option SCAN = new Option(0, 0, 0, 0, 0, 0);

  private static final double LEAST_MARGIN = SearchTrace.MARGINS.getFirst();
  private static final List<Double> GAPS = geometric(0.01, SearchTrace.MAX_GAP, 1.08);
  private static final List<Double> VISIT_CAPS = geometric(2, SearchTrace.MAX_VISITS, 1.1);
  private static final List<Double> READ_CAPS = geometric(0.03, 30, 1.15);

  /**
   * One stage under one setting, summed over the searches.
   *
   * @param reach the gap or the margin
   * @param p99 of the work of a search
   * @param mean of that work
   * @param variance of the number of misses, had other queries been drawn
   */
  private record Option(
      double reach, double cap, double p99, double mean, double misses, double variance) {
    /** The mean counts too, which keeps easy queries from using up the cap. */
    double cost() {
      return p99 + mean;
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
  private record Choice(Option walk, Option read, double lowerBound, boolean shown) {}

  private final List<SearchTrace> traces;
  private final double hits;
  private final double codesPerRead;

  /** With the built-in caps, for queries that may be harder than those that were traced. */
  private final Menu loose;

  /** For the queries to come. */
  private final Menu usual;

  /** The same under the narrow doubt, if that was traced. */
  private final @Nullable Menu narrow;

  /**
   * @param traces under the usual doubt. An effort with a very wide margin has a wider one, so they
   *     overstate its misses a little
   * @param narrowTraces under the {@link #NARROW_DOUBT}. They count if they are of all the same
   *     queries
   * @param representative whether the traced queries are a sample of those to come
   * @param codesPerRead see {@link ReadCost}
   */
  EffortFit(
      List<SearchTrace> traces,
      List<SearchTrace> narrowTraces,
      boolean representative,
      double codesPerRead) {
    this.traces = traces;
    this.codesPerRead = codesPerRead;
    this.hits = traces.stream().mapToInt(SearchTrace::hits).sum();
    Effort builtIn = Effort.forRecall(Effort.DEFAULT_RECALL);
    this.loose = menu(traces, List.of(builtIn.visits()), List.of(builtIn.reads()), 2);
    this.usual = representative ? menu(traces, VISIT_CAPS, READ_CAPS, 1) : loose;
    this.narrow =
        representative && narrowTraces.size() == traces.size()
            ? menu(narrowTraces, VISIT_CAPS, READ_CAPS, 1)
            : null;
  }

  private static Menu menu(
      List<SearchTrace> traces, List<Double> visitCaps, List<Double> readCaps, int standardErrors) {
    return new Menu(
        bestTradeOffs(traces, (trace, cap) -> trace.walks(cap, GAPS), visitCaps, GAPS),
        bestTradeOffs(traces, SearchTrace::reads, readCaps, SearchTrace.MARGINS),
        standardErrors);
  }

  /** Values of three digits, since replies show them. */
  private static List<Double> geometric(double first, double limit, double factor) {
    return DoubleStream.iterate(first, value -> value <= limit, value -> value * factor)
        .map(value -> BigDecimal.valueOf(value).round(new MathContext(3)).doubleValue())
        .boxed()
        .toList();
  }

  /** The options than which no other is both cheaper and better, cheapest first. */
  private static List<Option> bestTradeOffs(
      List<SearchTrace> traces, Stage stage, List<Double> caps, List<Double> reaches) {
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
    return new Option(reach, cap, slowest.top(), work / n, misses, squares - misses * misses / n);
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
        safe.shown() && mayEase
            ? new Effort(
                LEAST_MARGIN,
                lacksGraphs ? builtIn.gap() : 0,
                builtIn.visits(),
                builtIn.reads(),
                lacksGraphs ? builtIn.patience() : 0)
            : builtIn;
    Effort looseEffort = effort(safe, builtIn).atLeast(least);
    Choice best = choose(usual, target);
    boolean trusted = best.shown() && mayEase && !lacksGraphs;
    Choice chosen = trusted || !safe.shown() ? best : safe;
    Effort effort = trusted ? effort(best, builtIn) : looseEffort;
    if (trusted && narrow != null) {
      Choice other = choose(narrow, target);
      double saved = (1 - NARROW_VISIT) * other.walk().cost();
      if (other.shown()
          && cost(other.walk(), other.read()) - saved < cost(best.walk(), best.read())) {
        chosen = other;
        effort = effort(other, builtIn).withDoubt(NARROW_DOUBT);
      }
    }
    // Reads were measured among the codes that walks met. A scan meets more, so it may need more.
    Effort scan = looseEffort.atLeast(builtIn).asScan();
    if (!lacksGraphs && (fallsShort(chosen, target) || isCheaper(scan, effort, chosen.walk()))) {
      effort = scan;
      chosen = new Choice(SCAN, safe.read(), lowerBound(loose, SCAN, safe.read()), safe.shown());
    }
    return new RecallCurve.Point(
        target,
        effort,
        looseEffort,
        rounded(1 - (chosen.walk().misses() + chosen.read().misses()) / hits),
        chosen.lowerBound());
  }

  /**
   * Whether even the longest walk misses the target. A scan of a large collection takes a hundred
   * times as long as a walk, so a few misses must not call for one. The walk must clearly miss both
   * {@link #STRAY_MISSES} and half as many neighbours as the target allows.
   */
  private boolean fallsShort(Choice choice, double target) {
    Option walk = choice.walk();
    double error = Math.sqrt(Math.max(walk.variance(), walk.misses()) + unseenVariance());
    double tolerated = Math.max((1 - target) / 2, STRAY_MISSES) * hits;
    return !choice.shown() && walk.misses() - 2 * error > tolerated;
  }

  /** Whether a scan costs less on average than an effort with this walk, reads included. */
  private boolean isCheaper(Effort scan, Effort effort, Option walk) {
    double scanWork = traces.stream().mapToDouble(SearchTrace::scanWork).average().orElseThrow();
    return scanWork + codesPerRead * meanReads(scan)
        < walk.mean() + codesPerRead * meanReads(effort);
  }

  private double meanReads(Effort effort) {
    long below = SearchTrace.MARGINS.stream().filter(margin -> margin < effort.margin()).count();
    int column = (int) Math.min(below, SearchTrace.MARGINS.size() - 1);
    return traces.stream()
        .mapToDouble(trace -> trace.reads(effort.reads())[column].work())
        .average()
        .orElseThrow();
  }

  /**
   * The cheapest pair whose recall, less its sampling error, reaches the target. If the searches
   * are too few to show that of any, or none is good enough, it is the one that missed least.
   */
  private Choice choose(Menu menu, double target) {
    Option walk = menu.walks().getLast();
    Option read = menu.reads().getLast();
    boolean shown = false;
    for (Option w : menu.walks()) {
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
   * The recall less its sampling error. The best of many efforts is also partly the luckiest, the
   * more so the fewer misses there are to tell them apart. A count of rare events varies by its
   * square root, so at least twice that root is allowed for.
   */
  private double lowerBound(Menu menu, Option walk, Option read) {
    double misses = walk.misses() + read.misses() + 1;
    double error = Math.sqrt(walk.variance() + read.variance() + unseenVariance());
    double allowance = Math.max(menu.standardErrors() * error, 2 * Math.sqrt(misses));
    return rounded(1 - (misses + allowance) / hits);
  }

  /**
   * On some data a few queries miss nearly everything, and a small sample may have none of those.
   * So an error counts one more query that misses half of its hits.
   */
  private double unseenVariance() {
    double misses = Math.max(1, hits / traces.size() / 2);
    return misses * misses;
  }

  private static double rounded(double recall) {
    return Math.max(0, Math.round(1e4 * recall) / 1e4);
  }

  private double cost(Option walk, Option read) {
    return walk.cost() + codesPerRead * read.cost();
  }
}
