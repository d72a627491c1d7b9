package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.Levels;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Rounds rotated vectors to 1, 2 or 4 bits a dimension. For one thread.
 *
 * <p>The values of a rotated vector r are close to normally distributed, so one fixed grid,
 * stretched by r's length, suits every vector and nothing has to be searched for. Each value
 * becomes an odd integer v, and {@code scale = <r,r> / <v,r>} makes {@code scale * v} an unbiased
 * stand-in for r in inner products.
 */
public final class Grid {
  public static final int MAX_BITS = 4;

  /** By bits, the grid step in standard deviations that least distorts a normal variable. */
  private static final double[] STEP = {0, 1.596, 0.9957, 0, 0.3352};

  /** By bits, the share of that variable's variance that rounding loses. */
  private static final double[] DISTORTION = {0, 0.3634, 0.1188, 0, 0.01154};

  /** By bits, the mean magnitude of the odd integers that such a variable is rounded to. */
  private static final float[] MEAN_LEVEL = {0, 1, 1.639f, 0, 4.766f};

  /** Below this the squares of a vector's values have underflowed. */
  static final float MIN_SQUARES = 1e-37f;

  private final float[] odd;
  private final long[] packed;
  private int bits;
  private float squares;
  private float scale;

  /** A grid for vectors of {@code length} values, a multiple of 64. */
  public Grid(int length) {
    this.odd = new float[length];
    this.packed = new long[MAX_BITS * length / Long.SIZE];
  }

  static float distortion(int bits) {
    return (float) DISTORTION[bits];
  }

  /** The root mean square of the odd integers. */
  static float typicalLevel(int bits) {
    return (float) (2 / STEP[bits] * Math.sqrt(1 - DISTORTION[bits]));
  }

  static float meanLevel(int bits) {
    return MEAN_LEVEL[bits];
  }

  /** How many times as much the odd integers grow with the values as their signs alone do. */
  static float levelPerSign(int bits) {
    return (float) (STEP[1] / STEP[bits] * (1 - DISTORTION[bits]) / (1 - DISTORTION[1]));
  }

  /** Rounds {@code r}. The other methods then describe the result. */
  public void round(float[] r, int bits) {
    round(r, r, bits);
  }

  /** Takes the integers from {@code nudged}, and the step and the scale from {@code r}. */
  void round(float[] r, float[] nudged, int bits) {
    this.bits = bits;
    squares = Floats.dot(r, r);
    if (squares < MIN_SQUARES) {
      Arrays.fill(odd, 1);
      scale = 0;
      return;
    }
    Levels.round(nudged, (float) (1 / step(squares, r.length, bits)), bits, odd);
    scale = squares / Floats.dot(odd, r);
  }

  /** The step of the grid for a vector with this squared length and so many values. */
  static double step(float squares, int length, int bits) {
    return STEP[bits] * Math.sqrt((double) squares / length);
  }

  /** The squared length of the vector as it was. */
  public float squares() {
    return squares;
  }

  float scale() {
    return scale;
  }

  /** The inner product of the rounded vector and {@code other}. */
  float dot(float[] other) {
    return scale * Floats.dot(odd, other);
  }

  void subtractFrom(float[] vector) {
    Floats.add(vector, -scale, odd);
  }

  /** Writes the levels, then the scale and {@code offset}. Returns where they end. */
  public long write(Packing packing, MemorySegment codes, long start, float offset) {
    int words = bits * odd.length / Long.SIZE;
    packing.pack(odd, bits, packed);
    MemorySegment.copy(packed, 0, codes, Simd.LONG, start, words);
    long at = start + (long) words * Long.BYTES;
    codes.set(Simd.FLOAT, at, scale);
    codes.set(Simd.FLOAT, at + Float.BYTES, offset);
    return at + 2 * Float.BYTES;
  }
}
