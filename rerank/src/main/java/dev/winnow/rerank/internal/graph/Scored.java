package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.internal.simd.ShortSort;
import org.apache.lucene.util.NumericUtils;

/** A score and a non-negative id in one long, ordered by score and then by lower id. */
public final class Scored {
  private Scored() {}

  public static long pack(float score, int id) {
    return (long) NumericUtils.floatToSortableInt(score) << Integer.SIZE | (Integer.MAX_VALUE - id);
  }

  public static float score(long packed) {
    return NumericUtils.sortableIntToFloat((int) (packed >> Integer.SIZE));
  }

  public static int id(long packed) {
    return Integer.MAX_VALUE - (int) packed;
  }

  /** The ids of the best n, in ascending order. It may reorder {@code packed}. */
  public static int[] bestIds(long[] packed, int n) {
    if (n < packed.length) {
      ShortSort.sort(packed, packed.length);
    }
    long[] best = new long[n];
    for (int i = 0; i < n; i++) {
      best[i] = (long) id(packed[packed.length - n + i]) << Integer.SIZE;
    }
    ShortSort.sort(best, n);
    int[] ids = new int[n];
    for (int i = 0; i < n; i++) {
      ids[i] = (int) (best[i] >>> Integer.SIZE);
    }
    return ids;
  }
}
