package dev.winnow.rerank.internal.simd;

import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.BIT_COUNT;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link BitPlanes#distances} with 256-bit vectors, which count bits by looking up each half of a
 * byte. The counts of the query's four planes are weighted and added while they are still bytes,
 * and then gathered in 16-bit sums, which hold the largest code. For one thread.
 */
final class Avx2BitPlanes {
  private static final VectorSpecies<Long> SPECIES = LongVector.SPECIES_256;
  private static final int LANES = 4;
  private static final int ROW = BitPlanes.LANES;
  private static final int CODES_AT_ONCE = 64;
  private static final long LOW_BYTES = 0x00ff00ff00ff00ffL;

  /** Read from index {@code LANES - n}, this keeps the first n lanes. */
  private static final long[] KEEP = {-1, -1, -1, -1, 0, 0, 0, 0};

  private final long[] sums = new long[CODES_AT_ONCE * LANES];

  void distances(
      long[] query, MemorySegment codes, long[] offsets, int count, int words, int[] distances) {
    for (int first = 0; first < count; first += CODES_AT_ONCE) {
      int size = Math.min(CODES_AT_ONCE, count - first);
      Arrays.fill(sums, 0, size * LANES, 0);
      for (int word = 0; word < words; word += LANES) {
        addWords(query, codes, offsets, first, size, word, words);
      }
      total(size, distances, first);
    }
  }

  private void addWords(
      long[] query, MemorySegment codes, long[] offsets, int first, int size, int word, int words) {
    int at = BitPlanes.index(0, word);
    LongVector keep = LongVector.fromArray(SPECIES, KEEP, Math.max(0, word + LANES - words));
    ByteVector p0 = LongVector.fromArray(SPECIES, query, at).reinterpretAsBytes();
    ByteVector p1 = LongVector.fromArray(SPECIES, query, at + ROW).reinterpretAsBytes();
    ByteVector p2 = LongVector.fromArray(SPECIES, query, at + 2 * ROW).reinterpretAsBytes();
    ByteVector p3 = LongVector.fromArray(SPECIES, query, at + 3 * ROW).reinterpretAsBytes();
    LongVector shift = LongVector.fromArray(SPECIES, query, at + 4 * ROW);
    long[] sums = this.sums;
    for (int i = 0; i < size; i++) {
      long offset = offsets[first + i] + (long) word * Long.BYTES;
      ByteVector x =
          LongVector.fromMemorySegment(SPECIES, codes, offset, ByteOrder.LITTLE_ENDIAN)
              .and(keep)
              .reinterpretAsBytes();
      ByteVector sum = p3.lanewise(XOR, x).lanewise(BIT_COUNT);
      sum = sum.add(sum).add(p2.lanewise(XOR, x).lanewise(BIT_COUNT));
      sum = sum.add(sum).add(p1.lanewise(XOR, x).lanewise(BIT_COUNT));
      sum = sum.add(sum).add(p0.lanewise(XOR, x).lanewise(BIT_COUNT));
      // A byte holds at most 120, so two neighbours add up without a carry.
      LongVector bytes = sum.reinterpretAsLongs();
      bytes
          .add(bytes.lanewise(LSHR, Byte.SIZE))
          .and(LOW_BYTES)
          .lanewise(LSHL, shift)
          .add(LongVector.fromArray(SPECIES, sums, i * LANES))
          .intoArray(sums, i * LANES);
    }
  }

  private void total(int size, int[] distances, int first) {
    for (int i = 0; i < size; i++) {
      IntVector pairs = LongVector.fromArray(SPECIES, sums, i * LANES).reinterpretAsInts();
      distances[first + i] =
          pairs.and(0xffff).add(pairs.lanewise(LSHR, Short.SIZE)).reduceLanes(ADD);
    }
  }
}
