package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.graph.Scored;
import java.util.function.IntPredicate;
import org.apache.lucene.util.LongHeap;
import org.jspecify.annotations.Nullable;

/**
 * A best-first walk of a graph towards a probe's query. It can be stopped and resumed, which lets
 * the walks of several segments share one bar. For one thread.
 */
final class GraphWalk {
  /**
   * A walk mostly waits for memory, so it follows the links of several nodes at once: one more for
   * each this many that it has followed. Early on, more would follow nodes about to be outdone.
   */
  private static final int FOLLOWED_PER_STEP_NODE = 6;

  private static final int MAX_STEP_NODES = 8;

  private final PackedRows links;
  private final Probe probe;
  private final Visited visited;
  private final int base;
  private final @Nullable IntPredicate accept;
  private final CandidateQueue finds;
  private final int[] nodes;
  private final Estimates estimates;

  /**
   * Nodes whose links have yet to be followed, complemented so that the most promising is on top.
   */
  private final LongHeap frontier = new LongHeap(512);

  private final int[] step = new int[MAX_STEP_NODES];
  private long visits;
  private int followed;

  /** Keeps the loads of {@link PackedRows#touch} from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private int touched;

  /**
   * @param base added to a node to make its id in {@code visited} and in {@code finds}
   * @param accept the nodes that may be found, or null for all; the others are walked through
   */
  GraphWalk(
      PackedRows links,
      Probe probe,
      Visited visited,
      int base,
      @Nullable IntPredicate accept,
      CandidateQueue finds) {
    this.links = links;
    this.probe = probe;
    this.visited = visited;
    this.base = base;
    this.accept = accept;
    this.finds = finds;
    this.nodes = new int[MAX_STEP_NODES * links.maxLinks()];
    this.estimates = new Estimates(nodes.length);
  }

  /** The codes scored so far. */
  long visits() {
    return visits;
  }

  /** Visits some nodes to start from. */
  void seed(int[] seeds, Beam own) {
    for (int first = 0; first < seeds.length; first += nodes.length) {
      int count = Math.min(nodes.length, seeds.length - first);
      System.arraycopy(seeds, first, nodes, 0, count);
      visit(count, own);
    }
  }

  /**
   * Follows links until no node's promise reaches the bar.
   *
   * @param own the beam of the finds, or else one that gets this walk's nodes only and whose floor
   *     stands in for the bar
   * @return false if it stopped because {@link #visits} reached {@code visitLimit}
   */
  boolean run(Beam own, long visitLimit) {
    while (hasPromise(own)) {
      if (visits >= visitLimit) {
        return false;
      }
      int most = Math.min(step.length, 2 + followed / FOLLOWED_PER_STEP_NODE);
      int taken = 0;
      while (taken < most && hasPromise(own)) {
        step[taken++] = Scored.id(~frontier.pop());
      }
      followed += taken;
      int sum = 0;
      for (int i = 0; i < taken; i++) {
        sum += links.touch(step[i]);
      }
      touched = sum;
      int neighbors = 0;
      for (int i = 0; i < taken; i++) {
        neighbors = links.append(step[i], nodes, neighbors);
      }
      visit(neighbors, own);
    }
    return true;
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean hasPromise(Beam own) {
    float bar = own == finds.beam() ? finds.bar() : own.floor();
    return frontier.size() > 0 && Scored.score(~frontier.top()) >= bar;
  }

  @SuppressWarnings("ReferenceEquality")
  private void visit(int neighbors, Beam own) {
    int count = visited.addAll(base, nodes, neighbors);
    probe.estimate(nodes, count, estimates);
    visits += count;
    float bar = Math.min(own.floor(), finds.bar());
    for (int i = 0; i < count; i++) {
      float promise = finds.promise(estimates, i);
      boolean hopeful = finds.isHopeful(estimates, i, bar);
      if (!hopeful && promise < bar) {
        continue;
      }
      frontier.push(~Scored.pack(promise, nodes[i]));
      if (hopeful && (accept == null || accept.test(nodes[i]))) {
        finds.offer(estimates, i, base + nodes[i]);
        if (own != finds.beam()) {
          own.offer(estimates.scores()[i], base + nodes[i]);
        }
      }
    }
  }
}
