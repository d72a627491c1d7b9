package dev.winnow.rerank.internal.simd;

import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.BIT_COUNT;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link BitPlanes#distances} with 512-bit vectors. It takes two blocks of every code at a time, so
 * that the query's part stays in registers. A last block that is not full starts early and overlaps
 * the one before, since reading past the code would often fetch one more cache line.
 *
 * <p>The arithmetic is written out, because a vector that is passed to a method which the compiler
 * does not inline is allocated on the heap.
 */
final class Avx512BitPlanes {
  private static final VectorSpecies<Long> SPECIES = LongVector.SPECIES_512;
  private static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;
  private static final int LANES = BitPlanes.LANES;

  /** Read from index n, this keeps the last n lanes; from {@code 2 * LANES - n}, the first n. */
  private static final long[] KEEP = new long[3 * LANES];

  static {
    Arrays.fill(KEEP, LANES, 2 * LANES, -1);
  }

  private Avx512BitPlanes() {}

  static void distances(
      long[][] query, MemorySegment codes, long[] offsets, int count, int words, int[] distances) {
    Arrays.fill(distances, 0, count, 0);
    int word = 0;
    for (; word + LANES < words; word += 2 * LANES) {
      addTwoBlocks(query, codes, offsets, count, word, words, distances);
    }
    if (word < words) {
      addLastBlock(query, codes, offsets, count, word, words, distances);
    }
  }

  private static void addTwoBlocks(
      long[][] query,
      MemorySegment codes,
      long[] offsets,
      int count,
      int word,
      int words,
      int[] distances) {
    int second = Math.min(word + LANES, words - LANES);
    LongVector keep = LongVector.fromArray(SPECIES, KEEP, second - word);
    LongVector p0 = LongVector.fromArray(SPECIES, query[0], word);
    LongVector p1 = LongVector.fromArray(SPECIES, query[1], word);
    LongVector p2 = LongVector.fromArray(SPECIES, query[2], word);
    LongVector p3 = LongVector.fromArray(SPECIES, query[3], word);
    LongVector pSigns = LongVector.fromArray(SPECIES, query[BitPlanes.SIGNS], word);
    LongVector pShift = LongVector.fromArray(SPECIES, query[BitPlanes.SHIFTS], word);
    LongVector q0 = LongVector.fromArray(SPECIES, query[0], second).and(keep);
    LongVector q1 = LongVector.fromArray(SPECIES, query[1], second).and(keep);
    LongVector q2 = LongVector.fromArray(SPECIES, query[2], second).and(keep);
    LongVector q3 = LongVector.fromArray(SPECIES, query[3], second).and(keep);
    LongVector qSigns = LongVector.fromArray(SPECIES, query[BitPlanes.SIGNS], second);
    LongVector qShift = LongVector.fromArray(SPECIES, query[BitPlanes.SHIFTS], second);
    for (int i = 0; i < count; i++) {
      LongVector x =
          LongVector.fromMemorySegment(SPECIES, codes, offsets[i] + (long) word * Long.BYTES, ORDER)
              .lanewise(XOR, pSigns);
      LongVector y =
          LongVector.fromMemorySegment(
                  SPECIES, codes, offsets[i] + (long) second * Long.BYTES, ORDER)
              .lanewise(XOR, qSigns);
      LongVector a = p3.and(x).lanewise(BIT_COUNT);
      a = a.add(a).add(p2.and(x).lanewise(BIT_COUNT));
      a = a.add(a).add(p1.and(x).lanewise(BIT_COUNT));
      a = a.add(a).add(p0.and(x).lanewise(BIT_COUNT));
      LongVector b = q3.and(y).lanewise(BIT_COUNT);
      b = b.add(b).add(q2.and(y).lanewise(BIT_COUNT));
      b = b.add(b).add(q1.and(y).lanewise(BIT_COUNT));
      b = b.add(b).add(q0.and(y).lanewise(BIT_COUNT));
      distances[i] += (int) a.lanewise(LSHL, pShift).add(b.lanewise(LSHL, qShift)).reduceLanes(ADD);
    }
  }

  private static void addLastBlock(
      long[][] query,
      MemorySegment codes,
      long[] offsets,
      int count,
      int word,
      int words,
      int[] distances) {
    int start = Math.max(0, words - LANES);
    LongVector keep =
        LongVector.fromArray(SPECIES, KEEP, words < LANES ? 2 * LANES - words : words - word);
    LongVector p0 = LongVector.fromArray(SPECIES, query[0], start).and(keep);
    LongVector p1 = LongVector.fromArray(SPECIES, query[1], start).and(keep);
    LongVector p2 = LongVector.fromArray(SPECIES, query[2], start).and(keep);
    LongVector p3 = LongVector.fromArray(SPECIES, query[3], start).and(keep);
    LongVector signs = LongVector.fromArray(SPECIES, query[BitPlanes.SIGNS], start);
    LongVector shift = LongVector.fromArray(SPECIES, query[BitPlanes.SHIFTS], start);
    for (int i = 0; i < count; i++) {
      long offset = offsets[i] + (long) start * Long.BYTES;
      LongVector x =
          LongVector.fromMemorySegment(SPECIES, codes, offset, ORDER).lanewise(XOR, signs);
      LongVector sum = p3.and(x).lanewise(BIT_COUNT);
      sum = sum.add(sum).add(p2.and(x).lanewise(BIT_COUNT));
      sum = sum.add(sum).add(p1.and(x).lanewise(BIT_COUNT));
      sum = sum.add(sum).add(p0.and(x).lanewise(BIT_COUNT));
      distances[i] += (int) sum.lanewise(LSHL, shift).reduceLanes(ADD);
    }
  }
}
