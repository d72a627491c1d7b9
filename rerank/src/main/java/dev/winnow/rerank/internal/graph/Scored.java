package dev.winnow.rerank.internal.graph;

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
}
