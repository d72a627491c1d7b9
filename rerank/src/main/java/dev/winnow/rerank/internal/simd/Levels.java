package dev.winnow.rerank.internal.simd;

import java.util.Arrays;

/** Rounds values to an even grid, and packs the result into bit planes, lowest first. */
public final class Levels {
  private Levels() {}

  /**
   * Rounds each value to one of {@code 2^bits} levels that lie evenly about zero.
   *
   * @param values a multiple of 64 of them
   * @param stepsPerUnit one over the distance between two levels
   * @param odd receives each level as an odd integer between {@code -2^bits} and {@code 2^bits}
   */
  public static void round(
      float[] values, float stepsPerUnit, int bits, float[] odd, long[] planes) {
    Arrays.fill(planes, 0);
    if (Simd.FLOATS) {
      SimdLevels.round(values, stepsPerUnit, bits, odd, planes);
    } else {
      plainRound(values, stepsPerUnit, bits, odd, planes);
    }
  }

  static void plainRound(float[] values, float stepsPerUnit, int bits, float[] odd, long[] planes) {
    int top = (1 << bits) - 1;
    for (int i = 0; i < values.length; i++) {
      int level = (int) Math.rint(Math.clamp(values[i] * stepsPerUnit + top / 2f, 0, top));
      odd[i] = 2 * level - top;
      for (int plane = 0; plane < bits; plane++) {
        planes[(plane * values.length + i) / Long.SIZE] |= (long) ((level >>> plane) & 1) << i;
      }
    }
  }
}
