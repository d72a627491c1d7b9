package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;

/** Measures distances to points that are stored as little-endian shorts and one scale. */
public final class ShortPoints {
  private ShortPoints() {}

  /**
   * The squared distance from {@code query} to {@code scale} times the shorts at {@code offset}.
   *
   * @param query a multiple of 64 values
   */
  public static float squaredDistance(
      float[] query, MemorySegment points, long offset, float scale) {
    return Simd.FLOATS
        ? SimdShortPoints.squaredDistance(query, points, offset, scale)
        : plainSquaredDistance(query, points, offset, scale);
  }

  static float plainSquaredDistance(float[] query, MemorySegment points, long offset, float scale) {
    float sum = 0;
    for (int i = 0; i < query.length; i++) {
      float difference = query[i] - scale * points.get(Simd.SHORT, offset + (long) i * Short.BYTES);
      sum += difference * difference;
    }
    return sum;
  }
}
