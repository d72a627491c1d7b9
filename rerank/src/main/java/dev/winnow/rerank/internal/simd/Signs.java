package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** A query's signs, one bit for each dimension, laid out for comparing them with stored codes. */
public final class Signs {
  private final int words;

  /** The signs and, after them, a mask of the words that count. Both fill whole vectors. */
  private final long[] query;

  /** For the {@code words} words of {@code planes} that start at {@code first}. */
  public Signs(long[] planes, int first, int words) {
    int padded = Math.ceilDiv(words, BitPlanes.LANES) * BitPlanes.LANES;
    this.words = words;
    this.query = new long[2 * padded];
    System.arraycopy(planes, first, query, 0, words);
    Arrays.fill(query, padded, padded + words, -1);
  }

  /**
   * For each of the first {@code count} offsets, how many of the signs that are stored there differ
   * from the query's. It may read {@link BitPlanes#OVERREAD_BYTES} past them.
   */
  public void differences(MemorySegment codes, long[] offsets, int count, int[] differences) {
    if (Simd.VECTOR_BITS < 256) {
      plainDifferences(codes, offsets, count, differences);
      return;
    }
    Arrays.fill(differences, 0, count, 0);
    for (int word = 0; word < words; word += BitPlanes.LANES) {
      SimdSigns.addDifferences(query, word, codes, offsets, count, differences);
    }
  }

  void plainDifferences(MemorySegment codes, long[] offsets, int count, int[] differences) {
    for (int i = 0; i < count; i++) {
      int sum = 0;
      for (int word = 0; word < words; word++) {
        long signs = codes.get(Simd.LONG, offsets[i] + (long) word * Long.BYTES);
        sum += Long.bitCount(signs ^ query[word]);
      }
      differences[i] = sum;
    }
  }
}
