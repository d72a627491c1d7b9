package dev.winnow.rerank.internal.simd;

import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.UMIN;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link BitPlanes#distances} with 256-bit vectors, which have no instruction to count bits. For
 * one thread.
 *
 * <p>A code's bit adds a fixed amount to the distance if it agrees with the query's top plane, and
 * a <em>penalty</em> of 1 to 15 more if it does not. The query holds each dimension's penalty in a
 * byte. A differing bit that stands alone in the upper half of a byte is at least 16, so the
 * minimum of the two bytes is the penalty where the bit differs and zero where it does not.
 */
final class Avx2BitPlanes {
  private static final VectorSpecies<Long> SPECIES = LongVector.SPECIES_256;
  private static final int LANES = 4;
  private static final int CODES_AT_ONCE = 128;
  private static final long LOW_BYTES = 0x00ff00ff00ff00ffL;
  private static final long LOW_BITS = 0x0101010101010101L;

  // For each four words of a code the query has a block of rows. The first eight hold the penalties
  // for each bit of a byte. They are zero past the end of a code.
  private static final int TOP_PLANE = Byte.SIZE * LANES;
  private static final int SHIFTS = TOP_PLANE + LANES;
  private static final int BLOCK = SHIFTS + LANES;

  private final long[] query;

  /** Sixteen 16-bit sums for each code, which hold the largest distance. */
  private final long[] sums = new long[CODES_AT_ONCE * LANES];

  /** The distance of a code that agrees with the top plane everywhere. */
  private int least;

  /** For the query in {@code rows}, which are those of {@link BitPlanes}. */
  Avx2BitPlanes(long[][] rows, int words) {
    query = new long[Math.ceilDiv(words, LANES) * BLOCK];
    for (int word = 0; word < words; word++) {
      long top = rows[3][word];
      long ones = rows[0][word] ^ top;
      long twos = rows[1][word] ^ top;
      long fours = rows[2][word] ^ top;
      long shift = rows[BitPlanes.QUERY_BITS][word];
      least += (Long.bitCount(ones) + 2 * Long.bitCount(twos) + 4 * Long.bitCount(fours)) << shift;
      int at = word / LANES * BLOCK + word % LANES;
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        long agreeing =
            ((ones >>> bit) & LOW_BITS)
                + 2 * ((twos >>> bit) & LOW_BITS)
                + 4 * ((fours >>> bit) & LOW_BITS);
        query[at + bit * LANES] = 15 * LOW_BITS - 2 * agreeing;
      }
      query[at + TOP_PLANE] = top;
      query[at + SHIFTS] = shift;
    }
  }

  void distances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    for (int first = 0; first < count; first += CODES_AT_ONCE) {
      int size = Math.min(CODES_AT_ONCE, count - first);
      for (int block = 0; block * BLOCK < query.length; block++) {
        addBlock(block, codes, offsets, first, size);
      }
      total(size, distances, first);
    }
  }

  /** Written out, since a vector passed to a method that is not inlined goes to the heap. */
  private void addBlock(int block, MemorySegment codes, long[] offsets, int first, int size) {
    int at = block * BLOCK;
    ByteVector p0 = LongVector.fromArray(SPECIES, query, at).reinterpretAsBytes();
    ByteVector p1 = LongVector.fromArray(SPECIES, query, at + LANES).reinterpretAsBytes();
    ByteVector p2 = LongVector.fromArray(SPECIES, query, at + 2 * LANES).reinterpretAsBytes();
    ByteVector p3 = LongVector.fromArray(SPECIES, query, at + 3 * LANES).reinterpretAsBytes();
    ByteVector p4 = LongVector.fromArray(SPECIES, query, at + 4 * LANES).reinterpretAsBytes();
    ByteVector p5 = LongVector.fromArray(SPECIES, query, at + 5 * LANES).reinterpretAsBytes();
    ByteVector p6 = LongVector.fromArray(SPECIES, query, at + 6 * LANES).reinterpretAsBytes();
    ByteVector p7 = LongVector.fromArray(SPECIES, query, at + 7 * LANES).reinterpretAsBytes();
    LongVector top = LongVector.fromArray(SPECIES, query, at + TOP_PLANE);
    LongVector shifts = LongVector.fromArray(SPECIES, query, at + SHIFTS);
    ByteVector bit4 = ByteVector.broadcast(ByteVector.SPECIES_256, (byte) 0x10);
    ByteVector bit5 = ByteVector.broadcast(ByteVector.SPECIES_256, (byte) 0x20);
    ByteVector bit6 = ByteVector.broadcast(ByteVector.SPECIES_256, (byte) 0x40);
    ByteVector bit7 = ByteVector.broadcast(ByteVector.SPECIES_256, (byte) 0x80);
    long start = (long) block * LANES * Long.BYTES;
    long[] sums = this.sums;
    for (int i = 0; i < size; i++) {
      LongVector differing =
          LongVector.fromMemorySegment(
                  SPECIES, codes, offsets[first + i] + start, ByteOrder.LITTLE_ENDIAN)
              .lanewise(XOR, top);
      ByteVector high = differing.reinterpretAsBytes();
      ByteVector low = differing.lanewise(LSHL, 4).reinterpretAsBytes();
      // Added in pairs, since each addition in one long chain would wait for the last.
      ByteVector p04 = low.and(bit4).min(p0).add(high.and(bit4).min(p4));
      ByteVector p15 = low.and(bit5).min(p1).add(high.and(bit5).min(p5));
      ByteVector p26 = low.and(bit6).min(p2).add(high.and(bit6).min(p6));
      ByteVector p37 = low.and(bit7).lanewise(UMIN, p3).add(high.and(bit7).lanewise(UMIN, p7));
      LongVector bytes = p04.add(p15).add(p26.add(p37)).reinterpretAsLongs();
      // A byte holds at most 120, so two neighbours add up without a carry.
      bytes
          .add(bytes.lanewise(LSHR, Byte.SIZE))
          .and(LOW_BYTES)
          .lanewise(LSHL, shifts)
          .add(LongVector.fromArray(SPECIES, sums, i * LANES))
          .intoArray(sums, i * LANES);
    }
  }

  /** Adds up each code's sums, and zeroes them for the next codes. */
  private void total(int size, int[] distances, int first) {
    for (int i = 0; i < size; i++) {
      IntVector pairs = LongVector.fromArray(SPECIES, sums, i * LANES).reinterpretAsInts();
      LongVector.zero(SPECIES).intoArray(sums, i * LANES);
      distances[first + i] =
          least + pairs.and(0xffff).add(pairs.lanewise(LSHR, Short.SIZE)).reduceLanes(ADD);
    }
  }
}
