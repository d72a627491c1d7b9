package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.graph.Copies;
import dev.winnow.rerank.internal.graph.PackedRows;
import org.jspecify.annotations.Nullable;

/**
 * A best-first walk of one segment's graph. It goes step by step, so that the walks of several
 * segments can share one threshold.
 */
final class GraphWalk {
  /**
   * A walk follows this many nodes whatever the threshold. Its entry points are rough, and another
   * segment's results would otherwise end it before it has found the query's neighbourhood.
   */
  private static final int DESCENT = 16;

  /** Beside other segments those nodes are followed this many at a time, so that they lead far. */
  private static final int DESCENT_STEP = 3;

  /**
   * A step's further nodes may need this much more gap than its first. That does not depend on the
   * gap which is allowed, so a walk takes the same steps under every effort of one doubt until it
   * stops.
   */
  private static final float STEP_GAP = 0.03f;

  private final SegmentSearch search;
  private final WalkRule rule;
  private final Workspace workspace;
  private final Estimates batch;
  private final PackedRows links;
  private final Frontier frontier;
  private final int[] step = new int[PackedRows.MAX_ROWS_AT_ONCE];
  private int followed;

  private GraphWalk(SegmentSearch search, PackedRows links, WalkRule rule, Workspace workspace) {
    this.search = search;
    this.links = links;
    this.rule = rule;
    this.workspace = workspace;
    this.batch = workspace.batch;
    this.frontier = workspace.nextFrontier();
  }

  /**
   * Starts a walk, or returns null if there is no graph or a scan would cost less.
   *
   * @param total the eligible vectors of all segments
   */
  static @Nullable GraphWalk start(
      SegmentSearch search, int total, WalkRule rule, Workspace workspace) {
    int eligible = search.segment.eligible();
    double expected = Math.max(rule.expectedVisits() * eligible / total, 8.0 * DESCENT);
    PackedRows links =
        search.isScanCheaperThan(expected / search.selectivity()) ? null : search.vectors.links();
    if (links == null) {
      return null;
    }
    GraphWalk walk = new GraphWalk(search, links, rule, workspace);
    walk.descend((double) workspace.candidates.width() * eligible / total, eligible == total);
    return walk;
  }

  /**
   * @param width this segment's share of the beam
   * @param alone whether no other segment has anything to find
   */
  private void descend(double width, boolean alone) {
    passOverHidden();
    EntryPoints entry = EntryPoints.find(search.vectors, search.probe, batch, width);
    search.countVisits(entry.visits());
    int count = search.visitNew(entry.count());
    float best = -Float.MAX_VALUE;
    float widest = 0;
    for (int i = 0; i < count; i++) {
      best = Math.max(best, batch.scores[i]);
      widest = Math.max(widest, batch.spreads[i]);
    }
    frontier.reset(rule, best, widest / 32);
    frontier.addAll(batch, count, workspace.kept);
    while (followed < DESCENT && gapTo(0) < Float.POSITIVE_INFINITY) {
      step(Float.NEGATIVE_INFINITY, 0, alone ? nodesPerStep() : DESCENT_STEP);
    }
  }

  /** Marks the hidden doc's node as visited, unless it stands for copies too. */
  private void passOverHidden() {
    SearchedSegment segment = search.segment;
    int hidden = segment.hidden() < 0 ? -1 : search.vectors.docToSlot(segment.hidden());
    Copies copies = search.copies;
    if (hidden >= 0 && copies.leader(hidden) == hidden && copies.end(hidden) == hidden + 1) {
      batch.slots[0] = hidden;
      workspace.visited.addAll(segment.docBase(), batch.slots, 1);
    }
  }

  /**
   * The gap that the walk needs to follow its best node; see {@link Frontier#gapTo}. It is infinite
   * once the walk has given way to a scan.
   */
  float gapTo(float threshold) {
    return search.isLeftToScan()
        ? Float.POSITIVE_INFINITY
        : frontier.gapTo(threshold) + rule.spreads();
  }

  /** Follows the links of the best node, which needs a gap of {@code needed}, and of a few more. */
  void step(float threshold, float needed) {
    step(threshold, needed, nodesPerStep());
  }

  private void step(float threshold, float needed, int nodes) {
    float gap = Math.max(0, needed) + STEP_GAP;
    int most = Math.min(nodes, Math.min(step.length, Workspace.BATCH / links.maxLinks()));
    int taken = 0;
    do {
      step[taken++] = frontier.take();
    } while (taken < most && frontier.gapTo(threshold) + rule.spreads() <= gap);
    followed += taken;
    int neighbors = links.read(step, taken, batch.slots);
    frontier.addAll(batch, search.visitNew(neighbors), workspace.kept);
  }

  /**
   * A walk mostly waits for memory, so a step follows several nodes at once. Early on, many would
   * be nodes about to be outdone. So the number rises with those followed: quickly to about 24, and
   * then slowly, for the long walks of a large segment, which miss the cache most.
   */
  private int nodesPerStep() {
    return Math.min(4 + followed / 2, 24 + followed / 64);
  }

  /** Its visits, as many as it would have made if every node could be found. */
  double visitsUnfiltered() {
    return search.walkVisits() * search.selectivity();
  }
}
