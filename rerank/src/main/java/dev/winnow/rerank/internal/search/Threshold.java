package dev.winnow.rerank.internal.search;

import java.util.Arrays;
import org.apache.lucene.util.NumericUtils;

/** The nth best of the scores offered so far: a min-heap of the best n. */
final class Threshold {
  /** Scores as sortable ints, from index one. Places past the nth hold the largest int. */
  private final int[] heap;

  private final int width;
  private float value = Float.NEGATIVE_INFINITY;

  Threshold(int width) {
    this.width = width;
    this.heap = new int[width + 2];
    Arrays.fill(heap, NumericUtils.floatToSortableInt(Float.NEGATIVE_INFINITY));
    heap[width + 1] = Integer.MAX_VALUE;
  }

  /** Negative infinity until n scores have been offered. */
  float value() {
    return value;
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
    int key = NumericUtils.sortableFloatBits(Float.floatToRawIntBits(score));
    int at = 1;
    for (int child = 2; child <= width; child = 2 * at) {
      // Which child is smaller cannot be predicted, so it is worked out without a branch.
      child += (int) (((long) heap[child + 1] - heap[child]) >>> 63);
      // Nor can the key's place, so this goes on to a leaf and carries the larger value down.
      heap[at] = Math.min(heap[child], key);
      key = Math.max(heap[child], key);
      at = child;
    }
    heap[at] = key;
    value = NumericUtils.sortableIntToFloat(heap[1]);
  }

  /** The best score number {@code n}, which is at most the width. */
  float nthBest(int n) {
    Threshold rest = new Threshold(width);
    System.arraycopy(heap, 0, rest.heap, 0, heap.length);
    rest.value = value;
    for (int dropped = n; dropped < width; dropped++) {
      rest.offer(Float.POSITIVE_INFINITY);
    }
    return rest.value;
  }
}
