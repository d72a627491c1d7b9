package dev.winnow.rerank.internal.simd;

/** The steps of a Walsh-Hadamard transform. Both paths add in one order, so they agree exactly. */
public final class Butterflies {
  private Butterflies() {}

  /** Transforms each four values that lie {@code step} apart. */
  public static void apply(float[] v, int step) {
    for (int block = 0; block < v.length; block += 4 * step) {
      int done = Simd.FLOATS ? SimdFloats.butterflies(v, block, step) : 0;
      for (int i = block + done; i < block + step; i++) {
        float sum01 = v[i] + v[i + step];
        float difference01 = v[i] - v[i + step];
        float sum23 = v[i + 2 * step] + v[i + 3 * step];
        float difference23 = v[i + 2 * step] - v[i + 3 * step];
        v[i] = sum01 + sum23;
        v[i + step] = difference01 + difference23;
        v[i + 2 * step] = sum01 - sum23;
        v[i + 3 * step] = difference01 - difference23;
      }
    }
  }
}
