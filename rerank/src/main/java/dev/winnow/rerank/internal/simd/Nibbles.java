package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * The kernel for four-bit codes whose levels lie side by side, the first in the lowest bits. With
 * AVX2 it takes about a third of the instructions that {@link BitPlanes} would.
 *
 * <p>The levels are never unpacked. An int of a code holds eight, and is the number x = a + 16b +
 * 256c + ... So a = x - 16 (x >> 4), b = (x >> 4) - 16 (x >> 8), and so on. The sum of the levels
 * times the query's values p, q, r, ... is therefore
 *
 * <pre>
 *   x p  +  (x >> 4) (q - 16p)  +  (x >> 8) (r - 16q)  +  ...
 * </pre>
 *
 * The factors in brackets are the <em>weights</em>. The terms are worked out in shorts, where they
 * overflow, but the overflows cancel as long as the sum itself fits.
 */
public final class Nibbles implements CodeKernel {
  /** The largest magnitude that a query may have. More would only overflow the sums sooner. */
  public static final int MAX_VALUE = 63;

  static final int PER_INT = 8;
  static final int TOP_LEVEL = 15;

  /** Codes of this many levels repay a loop for each. */
  private static final int LONG_LEVELS = 512;

  private static final long SPREAD = 0x000f000f000f000fL;

  /** How many ints of a code have a distance that is sure to fit in sixteen bits. */
  static final int INTS_PER_SUM = 0xffff / (PER_INT * TOP_LEVEL * MAX_VALUE);

  /** The row of {@link #rows} that holds, for each int, the largest sum that it can have. */
  static final int BEST = 4;

  private final int[] query;
  private final int ints;

  /** Rows 0 to 3 hold each int's {@link #weights}. All go on with zeros past the code's end. */
  private final int[][] rows;

  private final int bestProduct;
  private final int[] sums = Simd.FLOATS ? SimdNibbles.newSums() : new int[0];

  /** The quickest kernel for a query of whole numbers, a multiple of 64 of them. */
  public static CodeKernel of(float[] values) {
    int[] query = new int[values.length];
    for (int i = 0; i < query.length; i++) {
      query[i] = (int) values[i];
    }
    if (Simd.FLOATS && query.length >= LONG_LEVELS) {
      LongNibbles kernel = new LongNibbles(query);
      if (kernel.fits) {
        return kernel;
      }
    }
    return new Nibbles(query);
  }

  Nibbles(int[] query) {
    this.query = query;
    ints = query.length / PER_INT;
    rows = new int[BEST + 1][]; // the JVM is slow to make both dimensions at once
    Arrays.setAll(rows, _ -> new int[ints + OVERREAD_BYTES / Integer.BYTES]);
    int magnitudes = 0;
    for (int value : query) {
      magnitudes += Math.abs(value);
    }
    for (int row = 0; row < BEST; row++) {
      int[] weights = rows[row];
      int[] best = rows[BEST];
      for (int i = 0; i < ints; i++) {
        int at = i * PER_INT + row;
        weights[i] = weights(query, i, row);
        best[i] += TOP_LEVEL * (Math.max(0, query[at]) + Math.max(0, query[at + 4]));
      }
    }
    bestProduct = TOP_LEVEL * magnitudes;
  }

  /**
   * Two weights of a code's int number {@code i}, as shorts: that of a shift by four times {@code
   * row} in the lower, and that of a shift by sixteen more in the upper.
   */
  static int weights(int[] query, int i, int row) {
    int at = i * PER_INT + row;
    int lower = query[at] - (row == 0 ? 0 : 16 * query[at - 1]);
    int upper = query[at + 4] - 16 * query[at + 3];
    return (lower & 0xffff) | (upper << Short.SIZE);
  }

  /** Packs odd integers from -15 to 15 as a code's levels. */
  public static void pack(float[] odd, long[] words) {
    for (int first = 0; first < odd.length; first += 2 * PER_INT) {
      long word = 0;
      for (int i = 0; i < 2 * PER_INT; i++) {
        word |= (long) (((int) odd[first + i] + TOP_LEVEL) / 2) << (4 * i);
      }
      words[first / (2 * PER_INT)] = word;
    }
  }

  @Override
  public int bestProduct() {
    return bestProduct;
  }

  @Override
  public void distances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    if (Simd.FLOATS) {
      SimdNibbles.distances(rows, ints, codes, offsets, count, sums, distances);
    } else {
      plainDistances(codes, offsets, count, distances);
    }
  }

  /**
   * Takes one word of every code at a time. It spreads four levels over a long, and multiplies that
   * by their four values in reverse order, which leaves the sum of the products in the top quarter.
   */
  void plainDistances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    Arrays.fill(distances, 0, count, Arrays.stream(rows[BEST]).sum());
    for (int first = 0; first < query.length; first += 2 * PER_INT) {
      long a = reversed(first);
      long b = reversed(first + 1);
      long c = reversed(first + 2);
      long d = reversed(first + 3);
      for (int i = 0; i < count; i++) {
        long x = codes.get(Simd.LONG, offsets[i] + first / 2);
        long sum =
            (x & SPREAD) * a
                + ((x >>> 4) & SPREAD) * b
                + ((x >>> 8) & SPREAD) * c
                + ((x >>> 12) & SPREAD) * d;
        // Rounded, because the lower quarters may be negative and so borrow from the top one.
        distances[i] -= (int) ((sum + (1L << 47)) >> 48);
      }
    }
  }

  private long reversed(int first) {
    long values = 0;
    for (int i = first; i < first + 2 * PER_INT; i += 4) {
      values = (values << Short.SIZE) + query[i];
    }
    return values;
  }
}
