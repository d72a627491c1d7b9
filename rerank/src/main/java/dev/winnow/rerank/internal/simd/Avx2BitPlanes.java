package dev.winnow.rerank.internal.simd;

import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.UMIN;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link BitPlanes#distances} with 256-bit vectors, which have no instruction to count bits. For
 * one thread.
 *
 * <p>The query holds each dimension's magnitude in a byte. A differing bit that stands alone in the
 * upper half of a byte is at least 16, so the minimum of the two bytes is the magnitude where the
 * bit differs and zero where it does not.
 */
final class Avx2BitPlanes {
  private static final VectorSpecies<Long> SPECIES = LongVector.SPECIES_256;
  private static final int LANES = 4;
  private static final int CODES_AT_ONCE = 64;
  private static final int BLOCKS_AT_ONCE = 4;
  private static final long LOW_BYTES = 0x00ff00ff00ff00ffL;
  private static final long LOW_SHORTS = 0x0000ffff0000ffffL;
  private static final long LOW_BITS = 0x0101010101010101L;

  // For each four words of a code the query has a block of rows. The first eight hold the
  // magnitudes for each bit of a byte. They are zero for a word that is in an earlier block,
  // or past the end of a code.
  private static final int SIGNS = Byte.SIZE * LANES;
  private static final int SHIFTS = SIGNS + LANES;
  private static final int BLOCK = SHIFTS + LANES;

  private final long[] query;

  private final int words;
  private final int blocks;
  private final boolean oneBit;

  /** For each of the blocks that are worked on, for each code, 32 sums of a byte each. */
  private final long[] sums = new long[BLOCKS_AT_ONCE * CODES_AT_ONCE * LANES];

  /** For the query in {@code rows}, which are those of {@link BitPlanes}. */
  Avx2BitPlanes(long[][] rows, int words) {
    this.words = words;
    blocks = Math.ceilDiv(words, LANES);
    oneBit = rows[BitPlanes.SHIFTS][words - 1] == 0;
    query = new long[Math.ceilDiv(blocks, BLOCKS_AT_ONCE) * BLOCKS_AT_ONCE * BLOCK];
    for (int word = 0; word < words; word++) {
      int block = word / LANES;
      int at = block * BLOCK + word - firstWord(block);
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        query[at + bit * LANES] =
            ((rows[0][word] >>> bit) & LOW_BITS)
                | ((rows[1][word] >>> bit) & LOW_BITS) << 1
                | ((rows[2][word] >>> bit) & LOW_BITS) << 2
                | ((rows[3][word] >>> bit) & LOW_BITS) << 3;
      }
      query[at + SIGNS] = rows[BitPlanes.SIGNS][word];
      query[at + SHIFTS] = rows[BitPlanes.SHIFTS][word];
    }
  }

  void distances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    Arrays.fill(distances, 0, count, 0);
    for (int first = 0; first < count; first += CODES_AT_ONCE) {
      int size = Math.min(CODES_AT_ONCE, count - first);
      for (int from = 0; from < blocks; from += BLOCKS_AT_ONCE) {
        for (int block = from; block < from + BLOCKS_AT_ONCE; block++) {
          if (block < blocks) {
            sumBlock(block, codes, offsets, first, size);
          } else if (from > 0) {
            Arrays.fill(sums, sumsOf(block, 0), sumsOf(block, size), 0); // an earlier block's
          }
        }
        if (oneBit && blocks <= 2) {
          addUpTwo(size, distances, first);
        } else if (oneBit) {
          addUp(size, distances, first);
        } else {
          addUpShifted(from, size, distances, first);
        }
      }
    }
  }

  /** A last block that is not full starts early, since the next cache line may not be wanted. */
  private int firstWord(int block) {
    return Math.max(0, Math.min(block * LANES, words - LANES));
  }

  private static int sumsOf(int block, int code) {
    return (block % BLOCKS_AT_ONCE * CODES_AT_ONCE + code) * LANES;
  }

  /** Written out, since a vector passed to a method that is not inlined goes to the heap. */
  private void sumBlock(int block, MemorySegment codes, long[] offsets, int first, int size) {
    int at = block * BLOCK;
    ByteVector p0 = LongVector.fromArray(SPECIES, query, at).reinterpretAsBytes();
    ByteVector p1 = LongVector.fromArray(SPECIES, query, at + LANES).reinterpretAsBytes();
    ByteVector p2 = LongVector.fromArray(SPECIES, query, at + 2 * LANES).reinterpretAsBytes();
    ByteVector p3 = LongVector.fromArray(SPECIES, query, at + 3 * LANES).reinterpretAsBytes();
    ByteVector p4 = LongVector.fromArray(SPECIES, query, at + 4 * LANES).reinterpretAsBytes();
    ByteVector p5 = LongVector.fromArray(SPECIES, query, at + 5 * LANES).reinterpretAsBytes();
    ByteVector p6 = LongVector.fromArray(SPECIES, query, at + 6 * LANES).reinterpretAsBytes();
    ByteVector p7 = LongVector.fromArray(SPECIES, query, at + 7 * LANES).reinterpretAsBytes();
    LongVector signs = LongVector.fromArray(SPECIES, query, at + SIGNS);
    ByteVector bit4 = ByteVector.broadcast(ByteVector.SPECIES_256, (byte) 0x10);
    ByteVector bit5 = ByteVector.broadcast(ByteVector.SPECIES_256, (byte) 0x20);
    ByteVector bit6 = ByteVector.broadcast(ByteVector.SPECIES_256, (byte) 0x40);
    ByteVector bit7 = ByteVector.broadcast(ByteVector.SPECIES_256, (byte) 0x80);
    long start = (long) firstWord(block) * Long.BYTES;
    long[] sums = this.sums;
    int firstSum = sumsOf(block, 0);
    for (int i = 0; i < size; i++) {
      LongVector differing =
          LongVector.fromMemorySegment(
                  SPECIES, codes, offsets[first + i] + start, ByteOrder.LITTLE_ENDIAN)
              .lanewise(XOR, signs);
      ByteVector high = differing.reinterpretAsBytes();
      ByteVector low = differing.lanewise(LSHL, 4).reinterpretAsBytes();
      // Added in pairs, since each addition in one long chain would wait for the last.
      ByteVector p04 = low.and(bit4).min(p0).add(high.and(bit4).min(p4));
      ByteVector p15 = low.and(bit5).min(p1).add(high.and(bit5).min(p5));
      ByteVector p26 = low.and(bit6).min(p2).add(high.and(bit6).min(p6));
      ByteVector p37 = low.and(bit7).lanewise(UMIN, p3).add(high.and(bit7).lanewise(UMIN, p7));
      p04.add(p15).add(p26.add(p37)).reinterpretAsLongs().intoArray(sums, firstSum + i * LANES);
    }
  }

  /** Adds each code's sums to its distance. A byte holds at most 120, so two fit in one. */
  private void addUp(int size, int[] distances, int first) {
    long[] sums = this.sums;
    for (int i = 0; i < size; i++) {
      LongVector a =
          LongVector.fromArray(SPECIES, sums, sumsOf(0, i))
              .add(LongVector.fromArray(SPECIES, sums, sumsOf(1, i)));
      LongVector b =
          LongVector.fromArray(SPECIES, sums, sumsOf(2, i))
              .add(LongVector.fromArray(SPECIES, sums, sumsOf(3, i)));
      LongVector even = a.and(LOW_BYTES).add(b.and(LOW_BYTES));
      LongVector odd =
          a.lanewise(LSHR, Byte.SIZE)
              .and(LOW_BYTES)
              .add(b.lanewise(LSHR, Byte.SIZE).and(LOW_BYTES));
      distances[first + i] += sumOfShorts(even.add(odd).reduceLanes(ADD));
    }
  }

  /** The same for a code of no more than two blocks, such as a head. */
  private void addUpTwo(int size, int[] distances, int first) {
    long[] sums = this.sums;
    for (int i = 0; i < size; i++) {
      LongVector a =
          LongVector.fromArray(SPECIES, sums, sumsOf(0, i))
              .add(LongVector.fromArray(SPECIES, sums, sumsOf(1, i)));
      LongVector shorts = a.and(LOW_BYTES).add(a.lanewise(LSHR, Byte.SIZE).and(LOW_BYTES));
      distances[first + i] = sumOfShorts(shorts.reduceLanes(ADD));
    }
  }

  /** Multiplying adds a long's four shorts up in the top one. */
  private static int sumOfShorts(long shorts) {
    return (int) ((shorts * 0x0001000100010001L) >>> 48);
  }

  /** The same where each word's sums count as much as its plane does. */
  private void addUpShifted(int from, int size, int[] distances, int first) {
    LongVector aShifts = LongVector.fromArray(SPECIES, query, from * BLOCK + SHIFTS);
    LongVector bShifts = LongVector.fromArray(SPECIES, query, (from + 1) * BLOCK + SHIFTS);
    LongVector cShifts = LongVector.fromArray(SPECIES, query, (from + 2) * BLOCK + SHIFTS);
    LongVector dShifts = LongVector.fromArray(SPECIES, query, (from + 3) * BLOCK + SHIFTS);
    long[] sums = this.sums;
    for (int i = 0; i < size; i++) {
      LongVector a = LongVector.fromArray(SPECIES, sums, sumsOf(0, i));
      LongVector b = LongVector.fromArray(SPECIES, sums, sumsOf(1, i));
      LongVector c = LongVector.fromArray(SPECIES, sums, sumsOf(2, i));
      LongVector d = LongVector.fromArray(SPECIES, sums, sumsOf(3, i));
      a = a.add(a.lanewise(LSHR, Byte.SIZE)).and(LOW_BYTES).lanewise(LSHL, aShifts);
      b = b.add(b.lanewise(LSHR, Byte.SIZE)).and(LOW_BYTES).lanewise(LSHL, bShifts);
      c = c.add(c.lanewise(LSHR, Byte.SIZE)).and(LOW_BYTES).lanewise(LSHL, cShifts);
      d = d.add(d.lanewise(LSHR, Byte.SIZE)).and(LOW_BYTES).lanewise(LSHL, dShifts);
      long shorts = a.add(b).add(c.add(d)).reduceLanes(ADD);
      long ints = (shorts & LOW_SHORTS) + ((shorts >>> Short.SIZE) & LOW_SHORTS);
      distances[first + i] += (int) (ints + (ints >>> Integer.SIZE));
    }
  }
}
