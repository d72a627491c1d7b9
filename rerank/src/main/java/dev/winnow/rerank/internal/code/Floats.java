package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import org.apache.lucene.util.VectorUtil;

/** Arithmetic on vectors that {@link #bounded} has made safe to square. */
public final class Floats {
  /** Sums of a few products of two such lengths still fit a float. */
  private static final double MAX_LENGTH = 1e17;

  private Floats() {}

  /** The length, summed in doubles because a float's square may overflow. */
  public static double length(float[] vector) {
    double even = 0;
    double odd = 0;
    int i = 0;
    for (; i + 1 < vector.length; i += 2) {
      even += (double) vector[i] * vector[i];
      odd += (double) vector[i + 1] * vector[i + 1];
    }
    return Math.sqrt(even + odd + (i < vector.length ? (double) vector[i] * vector[i] : 0));
  }

  /** A copy with the given length, or a safe one if that is less. Zero stays zero. */
  public static float[] withLength(float[] vector, double oldLength, double newLength) {
    double factor = oldLength == 0 ? 0 : Math.min(newLength, MAX_LENGTH) / oldLength;
    float[] scaled = new float[vector.length];
    for (int i = 0; i < scaled.length; i++) {
      scaled[i] = (float) (vector[i] * factor);
    }
    return scaled;
  }

  /** A copy of length one, unless the vector is zero. */
  public static float[] unit(float[] vector) {
    return withLength(vector, length(vector), 1);
  }

  /** A copy that ranks as the vector does under {@code metric}: its direction, under cosine. */
  public static float[] bounded(Metric metric, float[] vector) {
    double length = length(vector);
    return withLength(vector, length, metric == Metric.COSINE ? 1 : length);
  }

  /** Adds {@code factor} times {@code vector} to {@code sum}. */
  public static void add(float[] sum, float factor, float[] vector) {
    add(sum, factor, vector, sum.length);
  }

  /** The same for the first {@code count} values. */
  static void add(float[] sum, float factor, float[] vector, int count) {
    for (int i = 0; i < count; i++) {
      sum[i] += factor * vector[i];
    }
  }

  /** The largest magnitude. Magnitudes order as their bits do, and ints compare faster. */
  static float largest(float[] vector) {
    int largest = 0;
    for (float value : vector) {
      largest = Math.max(largest, Float.floatToRawIntBits(value) & Integer.MAX_VALUE);
    }
    return Float.intBitsToFloat(largest);
  }

  static float dot(float[] a, float[] b) {
    return VectorUtil.dotProduct(a, b);
  }
}
