package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Estimates;
import java.util.Arrays;
import org.apache.lucene.util.ArrayUtil;

/**
 * The nodes whose links a walk has yet to follow, best first. Priorities fall into buckets with a
 * list each, so adding and taking a node cost a few instructions where a heap would mispredict
 * several branches.
 *
 * <p>Scores can be of any size, so buckets are measured from an origin near the best score, and
 * widen with the distance from it as floats do: each is 1/32 of that distance wide.
 */
final class Frontier {
  private static final int DROPPED_BITS = 23 - 5;
  private static final int HALF = 1024;
  private static final int ONE = Float.floatToRawIntBits(1);

  /** For each bucket, its newest entry. Entries are numbered from one, so zero ends a list. */
  private final int[] heads = new int[2 * HALF];

  private int[] nodes = new int[1024];
  private int[] next = new int[1024];
  private float[] spreads = new float[1024];
  private int size;
  private int top;
  private float origin;
  private float unit;
  private float perUnit;

  /** Empties the frontier. Buckets within {@code unit} of the origin are the narrowest. */
  void reset(float origin, float unit) {
    Arrays.fill(heads, 0);
    this.origin = origin;
    this.unit = Math.max(unit, Float.MIN_NORMAL);
    this.perUnit = 1 / this.unit;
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
  void addAll(Estimates batch, int count, WalkRule rule, int[] buckets) {
    int first = size + 1;
    size += count;
    if (size >= nodes.length) {
      nodes = ArrayUtil.grow(nodes, 2 * size);
      next = Arrays.copyOf(next, nodes.length);
      spreads = Arrays.copyOf(spreads, nodes.length);
    }
    System.arraycopy(batch.slots, 0, nodes, first, count);
    System.arraycopy(batch.spreads, 0, spreads, first, count);
    // This loop has no branch and looks nothing up, so the compiler vectorizes it.
    for (int i = 0; i < count; i++) {
      float priority =
          batch.scores[i] + rule.errors() * batch.errors[i] + rule.spreads() * batch.spreads[i];
      buckets[i] = bucket((priority - origin) * perUnit);
    }
    int best = top;
    for (int i = 0; i < count; i++) {
      int bucket = buckets[i];
      next[first + i] = heads[bucket];
      heads[bucket] = first + i;
      best = Math.max(best, bucket);
    }
    top = best;
  }

  private static int bucket(float distance) {
    int steps =
        Math.min(
            HALF - 1, (Float.floatToRawIntBits(Math.abs(distance) + 1) - ONE) >>> DROPPED_BITS);
    return HALF + (steps ^ (Float.floatToRawIntBits(distance) >> 31));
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
    int steps = top >= HALF ? top - HALF + 1 : HALF - 1 - top;
    float distance = (Float.intBitsToFloat(ONE + (steps << DROPPED_BITS)) - 1) * unit;
    float edge = top >= HALF ? origin + distance : origin - distance;
    return Math.min((threshold - edge) / (spreads[heads[top]] + Float.MIN_NORMAL), Float.MAX_VALUE);
  }

  /** Takes the node that {@link #gapTo} has just described. */
  int take() {
    int entry = heads[top];
    heads[top] = next[entry];
    return nodes[entry];
  }
}
