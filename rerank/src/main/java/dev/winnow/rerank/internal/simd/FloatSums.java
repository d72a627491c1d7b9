package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * The sums from which a query's exact scores follow, for a group of vectors at a time. A vector's
 * sums do not depend on its place in the group, or on its neighbours. For one thread.
 */
public final class FloatSums {
  public static final int GROUP = 4;

  /** Multiplying by it carries a change in a low bit to the higher ones, and can be undone. */
  static final int ODD = 0x9e3779b1;

  private final float[] query;
  private final boolean distances;
  private final float[] lanes = new float[Simd.FLOATS ? 2 * GROUP * SimdFloats.LANES : 0];
  private final int[] hashLanes = new int[lanes.length / 2];
  private final double[] sums = new double[2 * GROUP];
  private final int[] fingerprints = new int[GROUP];

  /** Sums squared distances if {@code distances}, or else inner products and squares. */
  public FloatSums(float[] query, boolean distances) {
    this.query = query;
    this.distances = distances;
  }

  /** Sums over {@link #GROUP} vectors of little-endian floats, which start at these offsets. */
  public void compute(MemorySegment memory, long[] starts) {
    int done = 0;
    Arrays.fill(fingerprints, 1); // or a page of zeros would get zero, which stands for none
    if (Simd.FLOATS) {
      if (distances) {
        SimdFloats.squaredDistances(query, memory, starts, lanes, hashLanes);
      } else {
        SimdFloats.productsAndSquares(query, memory, starts, lanes, hashLanes);
      }
      for (int i = 0; i < sums.length; i++) {
        double sum = 0;
        for (int lane = 0; lane < SimdFloats.LANES; lane++) {
          sum += lanes[i * SimdFloats.LANES + lane];
        }
        sums[i] = sum;
      }
      for (int lane = 0; lane < SimdFloats.LANES; lane++) {
        for (int member = 0; member < GROUP; member++) {
          addToFingerprint(member, hashLanes[member * SimdFloats.LANES + lane]);
        }
      }
      done = SimdFloats.bound(query.length);
    } else {
      Arrays.fill(sums, 0);
    }
    for (int i = 0; i < GROUP && done < query.length; i++) {
      addPlainly(i, memory, starts[i], done);
    }
  }

  private void addPlainly(int member, MemorySegment memory, long start, int from) {
    double sum = 0;
    double squares = 0;
    for (int i = from; i < query.length; i++) {
      double q = query[i];
      float value = memory.get(Simd.FLOAT, start + (long) i * Float.BYTES);
      addToFingerprint(member, Float.floatToRawIntBits(value));
      double x = value;
      sum += distances ? (q - x) * (q - x) : q * x;
      squares += x * x;
    }
    sums[member] += sum;
    sums[GROUP + member] += squares;
  }

  private void addToFingerprint(int member, int bits) {
    fingerprints[member] = Integer.rotateLeft(fingerprints[member] * ODD, Short.SIZE) + bits;
  }

  /**
   * A hash of the very bytes that were summed. Each of its steps can be undone, so a change within
   * any one value always changes it. It depends on the processor, and so is never stored.
   */
  public int fingerprint(int member) {
    return fingerprints[member];
  }

  /** The squared distance or the inner product. */
  public double sum(int member) {
    return sums[member];
  }

  /** The vector's squared length. Not computed along with distances. */
  public double squares(int member) {
    return sums[GROUP + member];
  }
}
