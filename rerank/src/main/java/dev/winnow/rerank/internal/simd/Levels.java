package dev.winnow.rerank.internal.simd;

/** Rounds values to an even grid, and packs the result into bit planes. */
public final class Levels {
  private Levels() {}

  /**
   * Rounds each value to one of {@code 2^bits} levels that lie evenly about zero.
   *
   * @param values a multiple of 64 of them
   * @param stepsPerUnit one over the distance between two levels
   * @param odd receives each level as an odd integer between {@code -2^bits} and {@code 2^bits}
   */
  public static void round(float[] values, float stepsPerUnit, int bits, float[] odd) {
    if (Simd.FLOATS) {
      SimdLevels.round(values, stepsPerUnit, bits, odd);
    } else {
      plainRound(values, stepsPerUnit, bits, odd);
    }
  }

  static void plainRound(float[] values, float stepsPerUnit, int bits, float[] odd) {
    int top = (1 << bits) - 1;
    for (int i = 0; i < values.length; i++) {
      int level = (int) Math.rint(Math.clamp(values[i] * stepsPerUnit + top / 2f, 0, top));
      odd[i] = 2 * level - top;
    }
  }

  /** Packs what {@link #round} gave, with the lowest plane first. */
  public static void pack(float[] odd, int bits, long[] planes) {
    int top = (1 << bits) - 1;
    for (int plane = 0, at = 0; plane < bits; plane++) {
      for (int first = 0; first < odd.length; first += Long.SIZE) {
        planes[at++] = word(odd, first, top, plane + 1); // top + odd is twice the level
      }
    }
  }

  /** One bit of each of 64 whole numbers, once {@code offset} has made them zero or more. */
  static long word(float[] values, int first, int offset, int bit) {
    return Simd.FLOATS
        ? SimdLevels.word(values, first, offset, bit)
        : plainWord(values, first, offset, bit);
  }

  static long plainWord(float[] values, int first, int offset, int bit) {
    long word = 0;
    for (int i = 0; i < Long.SIZE; i++) {
      word |= (long) ((((int) values[first + i] + offset) >>> bit) & 1) << i;
    }
    return word;
  }
}
