package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The kernel for codes that are stored as bit planes, lowest first.
 *
 * <p>The query is a plane of signs and four of magnitudes. A code's distance is the sum of the
 * magnitudes wherever its bit differs from the sign, times the weight of that bit's plane. The
 * query's planes are repeated for each of the code's, so that one loop serves any number of bits.
 */
public final class BitPlanes implements CodeKernel {
  /** The largest magnitude that a query may have. */
  public static final int MAX_VALUE = 15;

  static final int LANES = 8;

  // The query's rows are each as long as a code. After the magnitudes' planes come the signs, and
  // then the weights of the code's planes as shifts.
  static final int SIGNS = 4;
  static final int SHIFTS = 5;

  private final int words;
  private int codeWords;
  private final long[][] rows;
  private int bestProduct;
  private @Nullable Avx2BitPlanes avx2;

  /** For codes of {@code bits} planes, each of {@code words} words. */
  public BitPlanes(int words, int bits) {
    this.words = words;
    this.codeWords = words * bits;
    this.rows = new long[SHIFTS + 1][]; // the JVM is slow to make both dimensions at once
    for (int row = 0; row < rows.length; row++) {
      rows[row] = new long[Math.max(codeWords, LANES)];
    }
    for (int word = 0; word < codeWords; word++) {
      rows[SHIFTS][word] = word / words;
    }
  }

  /** Makes the query these whole numbers, and returns this. */
  public BitPlanes set(float[] values) {
    for (int word = 0; word < words; word++) {
      // Adding 16 sets that bit unless the value is negative, and leaves the lower bits as they
      // are.
      long signs = Levels.word(values, word * Long.SIZE, MAX_VALUE + 1, SIGNS);
      rows[SIGNS][word] = signs;
      long anyLower = 0;
      for (int plane = 0; plane < SIGNS; plane++) {
        long bits = Levels.word(values, word * Long.SIZE, MAX_VALUE + 1, plane);
        // Negating a number flips the bits above the lowest that is set.
        rows[plane][word] = bits ^ (anyLower & ~signs);
        anyLower |= bits;
      }
    }
    finishQuery();
    return this;
  }

  /** Makes the query that was set ignore all but the first bytes of a code, and returns this. */
  public BitPlanes cutTo(int bytes) {
    codeWords = Math.ceilDiv(bytes, Long.BYTES);
    bestProduct = 0;
    for (int plane = 0; plane < SIGNS; plane++) {
      rows[plane][codeWords - 1] &= -1L >>> (-bytes * Byte.SIZE);
      for (int word = 0; word < codeWords; word++) {
        bestProduct += Long.bitCount(rows[plane][word]) << (plane + (int) rows[SHIFTS][word]);
      }
    }
    return this;
  }

  /** Makes the query the odd integers that the planes of a four-bit code stand for. */
  public void setCode(long[] planes) {
    for (int word = 0; word < words; word++) {
      long signs = planes[3 * words + word];
      rows[0][word] = -1;
      rows[1][word] = ~(planes[word] ^ signs);
      rows[2][word] = ~(planes[words + word] ^ signs);
      rows[3][word] = ~(planes[2 * words + word] ^ signs);
      rows[SIGNS][word] = signs;
    }
    finishQuery();
  }

  private void finishQuery() {
    avx2 = null;
    int magnitudes = 0;
    for (int plane = 0; plane < SIGNS; plane++) {
      for (int word = 0; word < words; word++) {
        magnitudes += Long.bitCount(rows[plane][word]) << plane;
      }
    }
    bestProduct = magnitudes * ((1 << (codeWords / words)) - 1);
    for (int first = words; first < codeWords; first += words) {
      for (int row = 0; row <= SIGNS; row++) {
        System.arraycopy(rows[row], 0, rows[row], first, words);
      }
    }
  }

  @Override
  public int bestProduct() {
    return bestProduct;
  }

  @Override
  public void distances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    if (Simd.VECTOR_BITS >= 512) {
      avx512Distances(codes, offsets, count, distances);
    } else if (Simd.VECTOR_BITS == 256) {
      avx2Distances(codes, offsets, count, distances);
    } else {
      plainDistances(codes, offsets, count, distances);
    }
  }

  /**
   * The same for a graph's builder. Its memory is of other kinds than a search's, and a kernel that
   * meets a new kind is compiled again. Until then the Vector API is a hundred times slower, which
   * would stall searches. With 256 bits the plain loop takes under twice as long, so it is used
   * instead.
   */
  public void distancesForBuilding(
      MemorySegment codes, long[] offsets, int count, int[] distances) {
    if (Simd.VECTOR_BITS >= 512) {
      avx512Distances(codes, offsets, count, distances);
    } else {
      plainDistances(codes, offsets, count, distances);
    }
  }

  void avx2Distances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    if (avx2 == null) {
      avx2 = new Avx2BitPlanes(rows, codeWords);
    }
    avx2.distances(codes, offsets, count, distances);
  }

  void avx512Distances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    Avx512BitPlanes.distances(rows, codes, offsets, count, codeWords, distances);
  }

  /** Takes one word of every code at a time, so that the query's words stay in registers. */
  void plainDistances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    Arrays.fill(distances, 0, count, 0);
    for (int word = 0; word < codeWords; word++) {
      long plane0 = rows[0][word];
      long plane1 = rows[1][word];
      long plane2 = rows[2][word];
      long plane3 = rows[3][word];
      long signs = rows[SIGNS][word];
      int shift = word / words;
      for (int i = 0; i < count; i++) {
        long differing = codes.get(Simd.LONG, offsets[i] + (long) word * Long.BYTES) ^ signs;
        distances[i] +=
            (Long.bitCount(differing & plane0)
                    + 2 * Long.bitCount(differing & plane1)
                    + 4 * Long.bitCount(differing & plane2)
                    + 8 * Long.bitCount(differing & plane3))
                << shift;
      }
    }
  }
}
