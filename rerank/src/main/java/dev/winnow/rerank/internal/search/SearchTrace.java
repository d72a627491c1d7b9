package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.graph.Scored;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * The record of one deep search whose right answer is known. A walk follows nodes in the same order
 * under every {@link Effort} of one doubt, and candidates are read in the order of their margins,
 * so the record shows what each smaller effort would have cost and missed, if it has no patience.
 *
 * <p>A true neighbour is missed either because the walk stops before it is found, or because its
 * estimate is too low for it to be read. The two are counted apart.
 */
public final class SearchTrace {
  public static final double MAX_MARGIN = 4;
  public static final double MAX_GAP = 0.8;

  /** In the unit of {@link Effort#visits}, like the next. */
  public static final double MAX_VISITS = 300;

  // A walk that has found everything goes this far still, to show what a larger effort costs.
  private static final double MIN_VISITS = 30;
  private static final double MIN_GAP = 0.2;

  /** The margins that {@link #reads} compares: from minus one to the largest, in sixteenths. */
  public static final List<Double> MARGINS =
      DoubleStream.iterate(-1, m -> m <= MAX_MARGIN, m -> m + 0.0625).boxed().toList();

  /** A walk's state before a step: its visits, the gap that the step needs, and its misses. */
  private record Step(float visits, float gap, int misses) {}

  /** What a search under some effort does: the codes or vectors that it scores, and its misses. */
  public record Outcome(float work, int misses) {}

  private final int k;
  private final int hits;
  private final double visitUnit;
  private final float gapUnit;
  private final List<Step> steps = new ArrayList<>();

  /** For each of the {@link #MARGINS}, the candidates that are within it. */
  private final int[] within = new int[MARGINS.size()];

  /** For each neighbour among the candidates, how many of those are read before it. Ascending. */
  private final int[] ranks;

  private final int candidates;
  private final int leastReads;
  private final boolean readAll;
  private final boolean lacksGraphs;
  private final float scanWork;

  /**
   * Runs the search.
   *
   * @param truth the docs that count as neighbours: the best k, and any that tie with the kth
   */
  public SearchTrace(
      List<SearchedSegment> segments,
      float[] query,
      int k,
      double doubt,
      int[] truth,
      QueryContext context) {
    this.k = k;
    this.hits = Math.min(k, truth.length);
    this.visitUnit = AdaptiveRescoring.visitUnit(segments, k);
    this.gapUnit = AdaptiveRescoring.gap(1, k);
    long eligible = 0;
    long withoutGraph = 0;
    for (SearchedSegment segment : segments) {
      eligible += segment.eligible();
      withoutGraph += segment.vectors().layout().hasGraph() ? 0 : segment.eligible();
    }
    this.lacksGraphs = withoutGraph > eligible / 5;
    this.scanWork = (float) (eligible - withoutGraph) / SegmentSearch.VISIT_COST;
    Effort deep = new Effort(MAX_MARGIN, MAX_GAP, Double.POSITIVE_INFINITY, 0, 0, doubt);
    try (AdaptiveRescoring rescoring = new AdaptiveRescoring(segments, query, k, deep, context)) {
      CodeSearch search = rescoring.search();
      int[] neighbors = Arrays.stream(truth).map(search::nodeOf).sorted().toArray();
      search.run((visits, gap) -> record(visits, gap, missing(search, neighbors)));

      long[] nodes = rescoring.firstNodes((float) MAX_MARGIN);
      Arrays.sort(nodes);
      candidates = nodes.length;
      leastReads = rescoring.leastNodes();
      readAll = candidates == 0 || Scored.score(nodes[0]) == Float.POSITIVE_INFINITY;
      IntStream.Builder found = IntStream.builder();
      for (int rank = 0, margin = 0; rank < candidates; rank++) {
        long node = nodes[candidates - 1 - rank];
        for (int copies = occurrences(neighbors, Scored.id(node)); copies > 0; copies--) {
          found.add(rank);
        }
        while (margin + 1 < within.length && MARGINS.get(margin) < -Scored.score(node)) {
          margin++;
        }
        within[margin]++;
      }
      Arrays.parallelPrefix(within, Integer::sum);
      ranks = found.build().toArray();
    }
  }

  private int missing(CodeSearch search, int[] neighbors) {
    int missing = hits;
    for (int node : neighbors) {
      missing -= search.hasFound(node) ? 1 : 0;
    }
    return Math.max(0, missing);
  }

  /** A node stands for each of its copies. */
  private static int occurrences(int[] sorted, int node) {
    int found = Arrays.binarySearch(sorted, node);
    int first = found;
    int end = found;
    while (first > 0 && sorted[first - 1] == node) {
      first--;
    }
    while (end >= 0 && end < sorted.length && sorted[end] == node) {
      end++;
    }
    return end - first;
  }

  /** Returns whether the walk should go on. */
  private boolean record(double visits, float gap, int misses) {
    steps.add(new Step((float) visits, gap, misses));
    return visits < MAX_VISITS * visitUnit
        && (misses > 0 || visits < MIN_VISITS * visitUnit || gap < MIN_GAP * gapUnit);
  }

  /** How many neighbours there were to find. */
  public int hits() {
    return hits;
  }

  /** Whether any graph was walked. If not, the trace says nothing of gaps and visits. */
  public boolean walked() {
    return steps.getLast().visits() > 0;
  }

  /**
   * Whether over a fifth of the docs have no graph. A scan misses none of those, so the walk looks
   * better than it will be once a merge has linked them.
   */
  public boolean lacksGraphs() {
    return lacksGraphs;
  }

  /** Whether so few docs were eligible that all were read. It then says nothing of margins. */
  public boolean readAll() {
    return readAll;
  }

  /** The walks of efforts that have this cap on visits, and these gaps in ascending order. */
  public Outcome[] walks(double visits, List<Double> gaps) {
    double cap = visits * visitUnit;
    Outcome[] outcomes = new Outcome[gaps.size()];
    int at = 0;
    for (int i = 0; i < gaps.size(); i++) {
      Step step = steps.get(at);
      while (at + 1 < steps.size()
          && step.visits() < cap
          && step.gap()
              <= WalkRule.gapAfter(gaps.get(i).floatValue() * gapUnit, step.visits(), cap)) {
        step = steps.get(++at);
      }
      boolean gaveWay = step.gap() == Float.POSITIVE_INFINITY && walked();
      outcomes[i] = new Outcome(step.visits() + (gaveWay ? scanWork : 0), step.misses());
    }
    return outcomes;
  }

  /** What a scan in place of the walk would cost, in visits. */
  public float scanWork() {
    return scanWork;
  }

  /** The reads of efforts that have this cap on reads, and each of the {@link #MARGINS}. */
  public Outcome[] reads(double reads) {
    int cap = (int) Math.min(candidates, AdaptiveRescoring.maxReads(reads, k));
    int reachable = hits - steps.getLast().misses();
    Outcome[] outcomes = new Outcome[within.length];
    int found = 0;
    for (int i = 0; i < within.length; i++) {
      int count = Math.min(cap, Math.max(leastReads, within[i]));
      while (found < ranks.length && ranks[found] < count) {
        found++;
      }
      outcomes[i] = new Outcome(count, Math.max(0, reachable - found));
    }
    return outcomes;
  }
}
