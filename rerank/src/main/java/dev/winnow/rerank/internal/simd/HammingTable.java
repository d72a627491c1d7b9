package dev.winnow.rerank.internal.simd;

import java.util.Arrays;

/**
 * One-bit codes, laid out for comparing one code with many. For one thread.
 *
 * <p>With SIMD the same word of eight codes lies side by side, so that each lane counts for a code
 * of its own. The plain loop keeps four words in registers, so there the first four words of every
 * code come first, then the next four, and so on.
 */
public final class HammingTable {
  static final int LANES = 8;
  private static final int PLAIN_WORDS = 4;

  private final boolean simd;
  private final long[] origin;
  private long[] table = new long[0];
  private long[] counts = new long[0];

  public HammingTable(int words) {
    this(words, Simd.VECTOR_BITS >= 512);
  }

  HammingTable(int words, boolean simd) {
    this.simd = simd;
    this.origin = new long[simd ? words : Math.ceilDiv(words, PLAIN_WORDS) * PLAIN_WORDS];
  }

  /** Makes room for this many codes, and may forget those that it had. */
  public void reserve(int codes) {
    if (counts.length < codes) {
      counts = new long[Math.ceilDiv(codes, LANES) * LANES];
      table = new long[counts.length * origin.length];
    }
  }

  public void set(int index, long[] code) {
    for (int word = 0; word < code.length; word++) {
      int at =
          simd
              ? (index & -LANES) * origin.length + word * LANES + index % LANES
              : (word & -PLAIN_WORDS) * counts.length + index * PLAIN_WORDS + word % PLAIN_WORDS;
      table[at] = code[word];
    }
  }

  /**
   * In how many bits {@code code} differs from each of the first {@code count}. The array is this
   * table's own, and the next call overwrites it.
   */
  public long[] differences(long[] code, int count) {
    System.arraycopy(code, 0, origin, 0, code.length);
    if (simd) {
      SimdHamming.differences(table, origin, count, counts);
    } else {
      Arrays.fill(counts, 0, count, 0);
      for (int word = 0; word < origin.length; word += PLAIN_WORDS) {
        addDifferences(word, count);
      }
    }
    return counts;
  }

  private void addDifferences(int word, int count) {
    long word0 = origin[word];
    long word1 = origin[word + 1];
    long word2 = origin[word + 2];
    long word3 = origin[word + 3];
    int start = word * counts.length;
    for (int i = 0; i < count; i++) {
      counts[i] +=
          Long.bitCount(table[start + 4 * i] ^ word0)
              + Long.bitCount(table[start + 4 * i + 1] ^ word1)
              + Long.bitCount(table[start + 4 * i + 2] ^ word2)
              + Long.bitCount(table[start + 4 * i + 3] ^ word3);
    }
  }
}
