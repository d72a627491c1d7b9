package dev.winnow.rerank.internal.simd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.LSHR;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link Nibbles} with the Vector API. It takes a block or two of every code at a time, so that the
 * query's part stays in registers. The arithmetic is written out, because a vector that is passed
 * to a method which the compiler does not inline is allocated on the heap. The levels are shifted
 * as ints, since shifting shorts takes registers that the query needs.
 */
final class SimdNibbles {
  private static final VectorSpecies<Integer> SPECIES = IntVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();
  private static final int CODES_AT_ONCE = 64;

  private SimdNibbles() {}

  static int[] newSums() {
    return new int[CODES_AT_ONCE * LANES];
  }

  static void distances(
      int[][] rows,
      int ints,
      MemorySegment codes,
      long[] offsets,
      int count,
      int[] sums,
      int[] distances) {
    Arrays.fill(distances, 0, count, 0);
    for (int first = 0; first < count; first += CODES_AT_ONCE) {
      int size = Math.min(CODES_AT_ONCE, count - first);
      for (int from = 0; from < ints; from += Nibbles.INTS_PER_SUM * LANES) {
        int to = Math.min(ints, from + Nibbles.INTS_PER_SUM * LANES);
        int at = from;
        for (; at + LANES < to; at += 2 * LANES) {
          addTwoBlocks(rows, at, codes, offsets, first, size, sums);
        }
        if (at < to) {
          addBlock(rows, at, codes, offsets, first, size, sums);
        }
        total(rows[Nibbles.BEST], from, to, sums, size, distances, first);
      }
    }
  }

  private static void addTwoBlocks(
      int[][] rows, int at, MemorySegment codes, long[] offsets, int first, int size, int[] sums) {
    ShortVector v0 = IntVector.fromArray(SPECIES, rows[0], at).reinterpretAsShorts();
    ShortVector v1 = IntVector.fromArray(SPECIES, rows[1], at).reinterpretAsShorts();
    ShortVector v2 = IntVector.fromArray(SPECIES, rows[2], at).reinterpretAsShorts();
    ShortVector v3 = IntVector.fromArray(SPECIES, rows[3], at).reinterpretAsShorts();
    ShortVector w0 = IntVector.fromArray(SPECIES, rows[0], at + LANES).reinterpretAsShorts();
    ShortVector w1 = IntVector.fromArray(SPECIES, rows[1], at + LANES).reinterpretAsShorts();
    ShortVector w2 = IntVector.fromArray(SPECIES, rows[2], at + LANES).reinterpretAsShorts();
    ShortVector w3 = IntVector.fromArray(SPECIES, rows[3], at + LANES).reinterpretAsShorts();
    long start = (long) at * Integer.BYTES;
    long next = start + SPECIES.vectorByteSize();
    for (int i = 0; i < size; i++) {
      long offset = offsets[first + i];
      IntVector x = IntVector.fromMemorySegment(SPECIES, codes, offset + start, LITTLE_ENDIAN);
      IntVector y = IntVector.fromMemorySegment(SPECIES, codes, offset + next, LITTLE_ENDIAN);
      ShortVector a = x.reinterpretAsShorts().mul(v0).add(y.reinterpretAsShorts().mul(w0));
      ShortVector b = x.lanewise(LSHR, 4).reinterpretAsShorts().mul(v1);
      ShortVector c = x.lanewise(LSHR, 8).reinterpretAsShorts().mul(v2);
      ShortVector d = x.lanewise(LSHR, 12).reinterpretAsShorts().mul(v3);
      b = b.add(y.lanewise(LSHR, 4).reinterpretAsShorts().mul(w1));
      c = c.add(y.lanewise(LSHR, 8).reinterpretAsShorts().mul(w2));
      d = d.add(y.lanewise(LSHR, 12).reinterpretAsShorts().mul(w3));
      a = a.add(IntVector.fromArray(SPECIES, sums, i * LANES).reinterpretAsShorts());
      a.add(b).add(c.add(d)).reinterpretAsInts().intoArray(sums, i * LANES);
    }
  }

  private static void addBlock(
      int[][] rows, int at, MemorySegment codes, long[] offsets, int first, int size, int[] sums) {
    ShortVector v0 = IntVector.fromArray(SPECIES, rows[0], at).reinterpretAsShorts();
    ShortVector v1 = IntVector.fromArray(SPECIES, rows[1], at).reinterpretAsShorts();
    ShortVector v2 = IntVector.fromArray(SPECIES, rows[2], at).reinterpretAsShorts();
    ShortVector v3 = IntVector.fromArray(SPECIES, rows[3], at).reinterpretAsShorts();
    long start = (long) at * Integer.BYTES;
    for (int i = 0; i < size; i++) {
      long offset = offsets[first + i];
      IntVector x = IntVector.fromMemorySegment(SPECIES, codes, offset + start, LITTLE_ENDIAN);
      ShortVector a = x.reinterpretAsShorts().mul(v0);
      ShortVector b = x.lanewise(LSHR, 4).reinterpretAsShorts().mul(v1);
      ShortVector c = x.lanewise(LSHR, 8).reinterpretAsShorts().mul(v2);
      ShortVector d = x.lanewise(LSHR, 12).reinterpretAsShorts().mul(v3);
      a = a.add(IntVector.fromArray(SPECIES, sums, i * LANES).reinterpretAsShorts());
      a.add(b).add(c.add(d)).reinterpretAsInts().intoArray(sums, i * LANES);
    }
  }

  /** Adds what the codes' sums lack of the best to their distances, and zeroes the sums. */
  private static void total(
      int[] bestSums, int from, int to, int[] sums, int size, int[] distances, int first) {
    IntVector best = IntVector.zero(SPECIES);
    for (int at = from; at < to; at += LANES) {
      best = best.add(IntVector.fromArray(SPECIES, bestSums, at));
    }
    for (int i = 0; i < size; i++) {
      IntVector pairs = IntVector.fromArray(SPECIES, sums, i * LANES);
      IntVector.zero(SPECIES).intoArray(sums, i * LANES);
      distances[first + i] +=
          best.sub(pairs).sub(pairs.lanewise(LSHR, Short.SIZE)).and(0xffff).reduceLanes(ADD);
    }
  }
}
