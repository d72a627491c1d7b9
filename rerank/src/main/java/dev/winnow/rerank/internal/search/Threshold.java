package dev.winnow.rerank.internal.search;

import org.apache.lucene.util.NumericUtils;

/**
 * The nth best of the scores offered so far.
 *
 * <p>The best n are the leaves of a tournament tree, in which each node is the lower of its two
 * children. Replacing the lowest follows a path that is known beforehand. A heap learns each step
 * from the comparison before it, and so takes over twice as long.
 */
final class Threshold {
  /**
   * The root is at one. A node has a score, as a sortable int, above the index of that score's
   * leaf. Leaves that fill up to a power of two are never the lowest.
   */
  private final long[] tree;

  private final int width;
  private float value = Float.NEGATIVE_INFINITY;
  private long taken;

  Threshold(int width) {
    this.width = width;
    int leaves = Integer.highestOneBit(2 * width - 1);
    this.tree = new long[2 * leaves];
    for (int leaf = leaves; leaf < tree.length; leaf++) {
      tree[leaf] = leaf - leaves < width ? node(value, leaf) : Long.MAX_VALUE;
    }
    for (int at = leaves - 1; at > 0; at--) {
      tree[at] = Math.min(tree[2 * at], tree[2 * at + 1]);
    }
  }

  private Threshold(Threshold other) {
    this.width = other.width;
    this.tree = other.tree.clone();
    this.value = other.value;
  }

  private static long node(float score, int leaf) {
    return (long) NumericUtils.sortableFloatBits(Float.floatToRawIntBits(score)) << Integer.SIZE
        | leaf;
  }

  /** Negative infinity until n scores have been offered. */
  float value() {
    return value;
  }

  /** How many scores were among the best n when they were offered. */
  long taken() {
    return taken;
  }

  int width() {
    return width;
  }

  boolean isFull() {
    return value > Float.NEGATIVE_INFINITY;
  }

  void offer(float score) {
    if (!(score > value)) {
      return;
    }
    taken++;
    int leaf = (int) tree[1];
    long lowest = node(score, leaf);
    for (int at = leaf; at > 1; at >>>= 1) {
      tree[at] = lowest;
      lowest = Math.min(lowest, tree[at ^ 1]);
    }
    tree[1] = lowest;
    value = NumericUtils.sortableIntToFloat((int) (lowest >> Integer.SIZE));
  }

  /** The best score number {@code n}, which is at most the width. */
  float nthBest(int n) {
    Threshold rest = new Threshold(this);
    for (int dropped = n; dropped < width; dropped++) {
      rest.offer(Float.POSITIVE_INFINITY);
    }
    return rest.value;
  }
}
