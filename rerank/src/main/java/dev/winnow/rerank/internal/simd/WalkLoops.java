package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;
import org.apache.lucene.util.FixedBitSet;

/** Loops that a graph search runs over every link or code, and that the compiler leaves scalar. */
public final class WalkLoops {
  /**
   * These loops work on whole vectors. So an array needs this many places after those in use, which
   * may be read or overwritten, and memory needs four times as many bytes.
   */
  public static final int SLACK = 16;

  /** Processors with narrower vectors cannot compress one, and the JVM's stand-in is slow. */
  static final boolean SIMD = Simd.VECTOR_BITS == 256 || Simd.VECTOR_BITS == 512;

  private WalkLoops() {}

  /**
   * Copies rows of numbers of {@code bits} bits each to {@code target}, one after another.
   *
   * @param firstBits where in {@code memory} each row starts
   * @param lengths how many numbers each row has
   * @return how many numbers were copied
   */
  public static int unpack(
      MemorySegment memory, int bits, long[] firstBits, int[] lengths, int rows, int[] target) {
    return SIMD
        ? SimdWalkLoops.unpack(memory, bits, firstBits, lengths, rows, target)
        : plainUnpack(memory, bits, firstBits, lengths, rows, target);
  }

  static int plainUnpack(
      MemorySegment memory, int bits, long[] firstBits, int[] lengths, int rows, int[] target) {
    int mask = -1 >>> (Integer.SIZE - bits);
    int size = 0;
    for (int row = 0; row < rows; row++) {
      long bit = firstBits[row];
      for (int end = size + lengths[row]; size < end; size++, bit += bits) {
        target[size] = (int) (memory.get(Simd.LONG, bit >>> 3) >>> (bit & 7)) & mask;
      }
    }
    return size;
  }

  /**
   * Copies the cache lines numbered {@code lines[from..to)} to {@code target}, one after another.
   * Each is first flipped by the eight words of {@code flips}, and then masked.
   */
  public static void gather(
      MemorySegment memory,
      int[] lines,
      int from,
      int to,
      long[] flips,
      long[] mask,
      long[] target) {
    if (SIMD) {
      SimdWalkLoops.gather(memory, lines, from, to, flips, mask, target);
    } else {
      plainGather(memory, lines, from, to, flips, mask, target);
    }
  }

  static void plainGather(
      MemorySegment memory,
      int[] lines,
      int from,
      int to,
      long[] flips,
      long[] mask,
      long[] target) {
    for (int word = 0; word < CacheLines.LINE_WORDS; word++) {
      for (int i = from; i < to; i++) {
        long bits = memory.getAtIndex(Simd.LONG, (long) lines[i] * CacheLines.LINE_WORDS + word);
        target[(i - from) * CacheLines.LINE_WORDS + word] = (bits ^ flips[word]) & mask[word];
      }
    }
  }

  /** Moves the values whose flag is even to the front, and returns their number. */
  public static int keepEven(int[] values, int[] flags, int count) {
    return SIMD
        ? SimdWalkLoops.keepEven(values, flags, count)
        : plainKeepEven(values, flags, count);
  }

  static int plainKeepEven(int[] values, int[] flags, int count) {
    int size = 0;
    for (int i = 0; i < count; i++) {
      values[size] = values[i];
      size += ~flags[i] & 1;
    }
    return size;
  }

  /**
   * Appends a set's members from {@code from} to {@code to}, exclusive, to the first {@code size}
   * values of {@code target}, and returns the new size. How many a word has cannot be predicted, so
   * unlike {@link FixedBitSet#intoArray} this writes a dozen at a time and keeps those that count.
   */
  public static int appendMembers(FixedBitSet set, int from, int to, int[] target, int size) {
    long[] words = set.getBits();
    int end = size;
    for (int first = from & -Long.SIZE; first < to; first += Long.SIZE) {
      long word = words[first >>> 6];
      if (first < from) {
        word &= -1L << from;
      }
      if (to - first < Long.SIZE) {
        word &= -1L >>> -to;
      }
      int at = end;
      for (end += Long.bitCount(word); at < end; at += 12) {
        for (int i = 0; i < 12; i++) {
          target[at + i] = first + Long.numberOfTrailingZeros(word);
          word &= word - 1;
        }
      }
    }
    return end;
  }

  /**
   * Lists in {@code kept} the places of the scores that reach {@code threshold} with multiples of
   * two kinds of error added, and returns their number.
   */
  public static int reaching(
      float[] scores,
      float[] errors,
      float weight,
      float[] otherErrors,
      float otherWeight,
      int count,
      float threshold,
      int[] kept) {
    return SIMD
        ? SimdWalkLoops.reaching(
            scores, errors, weight, otherErrors, otherWeight, count, threshold, kept)
        : plainReaching(scores, errors, weight, otherErrors, otherWeight, count, threshold, kept);
  }

  static int plainReaching(
      float[] scores,
      float[] errors,
      float weight,
      float[] otherErrors,
      float otherWeight,
      int count,
      float threshold,
      int[] kept) {
    int size = 0;
    for (int i = 0; i < count; i++) {
      kept[size] = i;
      size += scores[i] + errors[i] * weight + otherErrors[i] * otherWeight >= threshold ? 1 : 0;
    }
    return size;
  }

  /**
   * Lists in {@code kept} the places of the scores that reach {@code threshold} with {@code
   * reserve} times their errors added, and returns their number.
   *
   * @param dropped {@link #SLACK} maxima. For every other score, one of them is raised to that
   *     score plus both its errors
   */
  public static int select(
      float[] scores,
      float[] errors,
      float[] furtherErrors,
      int count,
      float reserve,
      float threshold,
      int[] kept,
      float[] dropped) {
    return SIMD
        ? SimdWalkLoops.select(
            scores, errors, furtherErrors, count, reserve, threshold, kept, dropped)
        : plainSelect(scores, errors, furtherErrors, count, reserve, threshold, kept, dropped);
  }

  static int plainSelect(
      float[] scores,
      float[] errors,
      float[] furtherErrors,
      int count,
      float reserve,
      float threshold,
      int[] kept,
      float[] dropped) {
    int size = 0;
    for (int i = 0; i < count; i++) {
      if (scores[i] + reserve * errors[i] >= threshold) {
        kept[size++] = i;
      } else if (scores[i] + errors[i] + furtherErrors[i] > dropped[0]) {
        dropped[0] = scores[i] + errors[i] + furtherErrors[i];
      }
    }
    return size;
  }
}
