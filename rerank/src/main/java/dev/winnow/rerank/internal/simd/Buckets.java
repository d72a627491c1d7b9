package dev.winnow.rerank.internal.simd;

/**
 * Sorts the priorities of a walk's nodes into buckets, in ascending order. A priority is a score
 * plus shares of its error and its spread.
 *
 * <p>Scores can be of any size, so buckets are measured from an origin near the best score, and
 * widen with the distance from it as floats do: each is 1/32 of that distance wide.
 *
 * @param unit positive. Buckets within this distance of the origin are the narrowest
 */
public record Buckets(float errorWeight, float spreadWeight, float origin, float unit) {
  public static final int COUNT = 2048;

  static final int HALF = COUNT / 2;
  static final int DROPPED_BITS = 23 - 5;
  static final int ONE = Float.floatToRawIntBits(1);

  /**
   * Puts the buckets of the first {@code count} nodes in {@code buckets}. The arrays have {@link
   * WalkLoops#SLACK}.
   *
   * @return the highest of those buckets, or zero
   */
  public int assign(float[] scores, float[] errors, float[] spreads, int count, int[] buckets) {
    return WalkLoops.SIMD
        ? SimdWalkLoops.assign(this, scores, errors, spreads, count, buckets)
        : plainAssign(scores, errors, spreads, count, buckets);
  }

  int plainAssign(float[] scores, float[] errors, float[] spreads, int count, int[] buckets) {
    float perUnit = 1 / unit;
    int highest = 0;
    for (int i = 0; i < count; i++) {
      float priority = scores[i] + errorWeight * errors[i] + spreadWeight * spreads[i];
      float distance = (priority - origin) * perUnit;
      int steps = (Float.floatToRawIntBits(Math.abs(distance) + 1) - ONE) >>> DROPPED_BITS;
      buckets[i] = HALF + (Math.min(steps, HALF - 1) ^ (Float.floatToRawIntBits(distance) >> 31));
      highest = Math.max(highest, buckets[i]);
    }
    return highest;
  }

  /** The highest priority that falls into a bucket, other than the last. */
  public float upperEdge(int bucket) {
    int steps = bucket >= HALF ? bucket - HALF + 1 : HALF - 1 - bucket;
    float distance = (Float.intBitsToFloat(ONE + (steps << DROPPED_BITS)) - 1) * unit;
    return bucket >= HALF ? origin + distance : origin - distance;
  }
}
