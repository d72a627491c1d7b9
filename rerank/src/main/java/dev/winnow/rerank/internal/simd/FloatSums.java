package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.apache.lucene.util.BitUtil;

/**
 * The sums from which a query's exact scores follow, for a group of vectors at a time. A vector's
 * sums do not depend on its place in the group, or on its neighbours. For one thread.
 */
public final class FloatSums {
  public static final int GROUP = 4;

  /** Where a parity's level part starts. The bytes before it are left to the caller. */
  public static final int LEVEL = 16;

  /**
   * In a parity's staggered part, each member of a group starts this many bytes after the one
   * before it.
   */
  public static final int STAGGER = Float.BYTES * (Simd.FLOATS ? SimdFloats.LANES : 1);

  private final float[] query;
  private final boolean distances;
  private final float[] lanes = new float[Simd.FLOATS ? 2 * GROUP * SimdFloats.LANES : 0];
  private final double[] sums = new double[2 * GROUP];

  /** Sums squared distances if {@code distances}, or else inner products and squares. */
  public FloatSums(float[] query, boolean distances) {
    this.query = query;
    this.distances = distances;
  }

  /**
   * Sums over {@link #GROUP} vectors of little-endian floats, which start at these offsets.
   *
   * @param parity has the very bytes that were summed XORed into it twice, so that they can be
   *     verified. Every member's go to {@link #LEVEL}. The first member's also go to {@code place},
   *     and each other's {@link #STAGGER} further
   */
  public void compute(MemorySegment memory, long[] starts, byte[] parity, int place) {
    int done = 0;
    if (Simd.FLOATS) {
      if (distances) {
        SimdFloats.squaredDistances(query, memory, starts, lanes, parity, place);
      } else {
        SimdFloats.productsAndSquares(query, memory, starts, lanes, parity, place);
      }
      for (int i = 0; i < sums.length; i++) {
        double sum = 0;
        for (int lane = 0; lane < SimdFloats.LANES; lane++) {
          sum += lanes[i * SimdFloats.LANES + lane];
        }
        sums[i] = sum;
      }
      done = SimdFloats.bound(query.length);
    } else {
      Arrays.fill(sums, 0);
    }
    for (int i = 0; i < GROUP && done < query.length; i++) {
      addPlainly(i, memory, starts[i], done, parity, place + i * STAGGER);
    }
  }

  private void addPlainly(
      int member, MemorySegment memory, long start, int from, byte[] parity, int place) {
    double sum = 0;
    double squares = 0;
    for (int i = from; i < query.length; i++) {
      double q = query[i];
      int bits = memory.get(Simd.INT, start + (long) i * Float.BYTES);
      xor(parity, LEVEL + i * Float.BYTES, bits);
      xor(parity, place + i * Float.BYTES, bits);
      double x = Float.intBitsToFloat(bits);
      sum += distances ? (q - x) * (q - x) : q * x;
      squares += x * x;
    }
    sums[member] += sum;
    sums[GROUP + member] += squares;
  }

  /** XORs a little-endian int into the four bytes at {@code place}. */
  public static void xor(byte[] parity, int place, int bits) {
    BitUtil.VH_LE_INT.set(parity, place, (int) BitUtil.VH_LE_INT.get(parity, place) ^ bits);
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
