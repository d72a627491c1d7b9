package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.BitPlanes;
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
  /** By bits, the grid step in standard deviations that least distorts a normal variable. */
  private static final double[] STEP = {0, 1.596, 0.9957, 0, 0.3352};

  /** By bits, the share of that variable's variance that rounding loses. */
  private static final double[] DISTORTION = {0, 0.3634, 0.1188, 0, 0.01154};

  /** Below this the squares of a vector's values have underflowed. */
  private static final float MIN_SQUARES = 1e-37f;

  private final float[] odd;
  private final long[] planes;
  private int bits;
  private float squares;
  private float scale;

  /** A grid for vectors of {@code length} values, a multiple of 64. */
  public Grid(int length) {
    this.odd = new float[length];
    this.planes = new long[BitPlanes.QUERY_BITS * length / Long.SIZE];
  }

  static float distortion(int bits) {
    return (float) DISTORTION[bits];
  }

  /** The root mean square of the odd integers. */
  static float typicalLevel(int bits) {
    return (float) (2 / STEP[bits] * Math.sqrt(1 - DISTORTION[bits]));
  }

  /** Rounds {@code r}. The other methods then describe the result. */
  public void round(float[] r, int bits) {
    round(r, r, bits);
  }

  /** Takes the integers from {@code nudged}, and the step and the scale from {@code r}. */
  void round(float[] r, float[] nudged, int bits) {
    squares = Floats.dot(r, r);
    round(r, nudged, bits, step(squares, r.length, bits));
  }

  /** The step of the grid for a vector with this squared length and so many values. */
  static double step(float squares, int length, int bits) {
    return STEP[bits] * Math.sqrt((double) squares / length);
  }

  /**
   * Rounds a query on a grid that reaches its largest value. What is left over is then small in
   * every dimension, so that rounding it in turn removes most of it.
   */
  void roundQuery(float[] r) {
    squares = Floats.dot(r, r);
    float largest = Floats.largest(r);
    round(r, r, BitPlanes.QUERY_BITS, 2.0 * largest / (1 << BitPlanes.QUERY_BITS));
  }

  private void round(float[] r, float[] nudged, int bits, double step) {
    this.bits = bits;
    if (squares < MIN_SQUARES) {
      Arrays.fill(planes, 0);
      scale = 0;
      return;
    }
    Levels.round(nudged, (float) (1 / step), bits, odd, planes);
    scale = squares / Floats.dot(odd, r);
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

  /** The planes, lowest first, until the next rounding. */
  long[] planes() {
    return planes;
  }

  /** Writes the planes, lowest first, then the scale and {@code offset}. Returns where they end. */
  public long write(MemorySegment codes, long start, float offset) {
    int words = bits * odd.length / Long.SIZE;
    MemorySegment.copy(planes, 0, codes, Simd.LONG, start, words);
    long at = start + (long) words * Long.BYTES;
    codes.set(Simd.FLOAT, at, scale);
    codes.set(Simd.FLOAT, at + Float.BYTES, offset);
    return at + 2 * Float.BYTES;
  }
}
