package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;

/**
 * Measures a query's distances to points that are each stored as a scale and then shorts,
 * little-endian. For one thread.
 */
public final class ShortPoints {
  private static final int GROUP = 4;

  private final MemorySegment points;
  private final long[] starts = new long[GROUP];

  // The query's values at even places, and at odd ones.
  private final float[] even;
  private final float[] odd;

  /**
   * @param query a multiple of 64 values
   */
  public ShortPoints(MemorySegment points, float[] query) {
    this.points = points;
    this.even = new float[query.length / 2];
    this.odd = new float[even.length];
    for (int i = 0; i < even.length; i++) {
      even[i] = query[2 * i];
      odd[i] = query[2 * i + 1];
    }
  }

  public static int bytes(int dimensions) {
    return Float.BYTES + dimensions * Short.BYTES;
  }

  /**
   * The squared distances to the points with the first {@code count} numbers.
   *
   * @param squares receives them, and has room for {@link WalkLoops#SLACK} more
   */
  public void squaredDistances(int[] numbers, int count, float[] squares) {
    // A group comes from four quarters, so that points in a row are four streams to the processor.
    int step = Math.ceilDiv(count, GROUP);
    for (int first = 0; first < step; first++) {
      for (int i = 0; i < GROUP; i++) {
        // A place without a point repeats the last.
        starts[i] = (long) numbers[Math.min(first + i * step, count - 1)] * bytes(2 * even.length);
      }
      if (Simd.FMA) {
        SimdShortPoints.squaredDistances(even, odd, points, starts, squares, first, step);
      } else {
        for (int i = 0; i < GROUP && first + i * step < count; i++) {
          squares[first + i * step] = plainSquaredDistance(starts[i]);
        }
      }
    }
  }

  private float plainSquaredDistance(long start) {
    float scale = points.get(Simd.FLOAT, start);
    float sum = 0;
    for (int i = 0; i < even.length; i++) {
      int pair = points.get(Simd.INT, start + Float.BYTES + (long) i * Integer.BYTES);
      float first = even[i] - scale * (short) pair;
      float second = odd[i] - scale * (pair >> Short.SIZE);
      sum += first * first + second * second;
    }
    return sum;
  }
}
