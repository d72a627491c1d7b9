package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.simd.Buckets;
import java.util.Arrays;
import org.apache.lucene.util.ArrayUtil;

/**
 * The nodes whose links a walk has yet to follow, best first. Priorities fall into buckets with a
 * list each, so adding and taking a node cost a few instructions where a heap would mispredict
 * several branches.
 */
final class Frontier {

  /** For each bucket, its newest entry. Entries are numbered from one, so zero ends a list. */
  private final int[] heads = new int[Buckets.COUNT];

  private int[] nodes = new int[1024];
  private int[] next = new int[1024];
  private float[] spreads = new float[1024];
  private int size;
  private int top;
  private Buckets scale = new Buckets(0, 0, 0, 1);

  /** Empties the frontier. See {@link Buckets} for the origin and the unit. */
  void reset(WalkRule rule, float origin, float unit) {
    Arrays.fill(heads, 0);
    scale = new Buckets(rule.errors(), rule.spreads(), origin, Math.max(unit, Float.MIN_NORMAL));
    size = 0;
    top = 0;
  }

  int capacity() {
    return nodes.length;
  }

  /**
   * Adds a batch's first {@code count} nodes. Most will never be taken, but leaving those out costs
   * more than adding them.
   *
   * @param buckets scratch, as long as the batch
   */
  void addAll(Estimates batch, int count, int[] buckets) {
    int first = size + 1;
    size += count;
    if (size >= nodes.length) {
      nodes = ArrayUtil.grow(nodes, 2 * size);
      next = Arrays.copyOf(next, nodes.length);
      spreads = Arrays.copyOf(spreads, nodes.length);
    }
    System.arraycopy(batch.slots, 0, nodes, first, count);
    System.arraycopy(batch.spreads, 0, spreads, first, count);
    top = Math.max(top, scale.assign(batch.scores, batch.errors, batch.spreads, count, buckets));
    for (int i = 0; i < count; i++) {
      int bucket = buckets[i];
      next[first + i] = heads[bucket];
      heads[bucket] = first + i;
    }
  }

  /**
   * How far the best node lies under {@code threshold}, as a share of its spread. It is negative if
   * the node is above it, and infinite if there is none.
   */
  float gapTo(float threshold) {
    while (heads[top] == 0) {
      if (top == 0) {
        return Float.POSITIVE_INFINITY;
      }
      top--;
    }
    // The bucket's upper edge stands for the node, so a wide bucket never ends a walk early.
    float edge = scale.upperEdge(top);
    return Math.min((threshold - edge) / (spreads[heads[top]] + Float.MIN_NORMAL), Float.MAX_VALUE);
  }

  /** Takes the node that {@link #gapTo} has just described. */
  int take() {
    int entry = heads[top];
    heads[top] = next[entry];
    return nodes[entry];
  }
}
