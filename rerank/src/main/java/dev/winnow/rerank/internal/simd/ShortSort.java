package dev.winnow.rerank.internal.simd;

import java.util.Arrays;

/**
 * Sorts the few hundred candidates or hits of a search.
 *
 * <p>A quicksort of so few spends most of its time on branches that cannot be predicted, and on
 * fetching its own code. Comparing every pair has no such branch, and with SIMD it takes less time.
 */
public final class ShortSort {
  /** From about twice as many, comparing every pair takes longer than a quicksort. */
  static final int MAX_VALUES = 512;

  private ShortSort() {}

  /** Sorts the first {@code count} values. It is quick if most differ in their upper halves. */
  public static void sort(long[] values, int count) {
    if (!WalkLoops.SIMD || count > MAX_VALUES) {
      Arrays.sort(values, 0, count);
      return;
    }
    long[] unsorted = Arrays.copyOf(values, count);
    int[] keys = new int[count + SimdWalkLoops.RANKS_AT_ONCE];
    for (int i = 0; i < count; i++) {
      keys[i] = (int) (values[i] >> (Integer.SIZE + 1)); // halved, so that differences fit an int
    }
    int[] ranks = SimdWalkLoops.ranks(keys, count);
    // Values with equal keys share a rank, and are inserted in order among the places after it.
    int[] ties = new int[count];
    for (int i = 0; i < count; i++) {
      int at = ranks[i] + ties[ranks[i]]++;
      for (; at > ranks[i] && values[at - 1] > unsorted[i]; at--) {
        values[at] = values[at - 1];
      }
      values[at] = unsorted[i];
    }
  }

  /** The values that are not negative, each once and in ascending order. None may be below -1. */
  public static int[] distinct(int[] values) {
    int[] sorted;
    if (!WalkLoops.SIMD || values.length > MAX_VALUES) {
      sorted = values.clone();
      Arrays.sort(sorted);
    } else {
      int[] keys = Arrays.copyOf(values, values.length + SimdWalkLoops.RANKS_AT_ONCE);
      int[] ranks = SimdWalkLoops.ranks(keys, values.length);
      // Equal values share a rank, which leaves holes after it.
      sorted = new int[values.length];
      Arrays.fill(sorted, -1);
      for (int i = 0; i < values.length; i++) {
        sorted[ranks[i]] = values[i];
      }
    }
    int size = 0;
    int last = -1;
    for (int value : sorted) {
      if (value > last) {
        sorted[size++] = value;
        last = value;
      }
    }
    return size == sorted.length ? sorted : Arrays.copyOf(sorted, size);
  }
}
