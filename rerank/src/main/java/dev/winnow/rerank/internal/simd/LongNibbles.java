package dev.winnow.rerank.internal.simd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;

import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link Nibbles} for codes of many cache lines, such as those of centers.
 *
 * <p>It reads each code from start to end, and takes four at a time from four quarters of the
 * batch. If the codes lie in a row, the processor thus sees four streams and fetches them ahead. A
 * line of every code at a time would take twice as long once they have left its caches.
 */
final class LongNibbles implements CodeKernel {
  private static final VectorSpecies<Integer> SPECIES = IntVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();
  private static final int ROWS = 4;

  /** For each vector of a code, a vector of each row's {@linkplain Nibbles#weights weights}. */
  private final int[] weights;

  private final int bestProduct;

  /** The largest sum of levels times values that a code can have. */
  private final int bestSum;

  /** Whether each lane's sum is sure to fit in a short. If not, this kernel cannot be used. */
  final boolean fits;

  LongNibbles(int[] query) {
    int ints = query.length / Nibbles.PER_INT;
    weights = new int[Math.ceilDiv(ints, LANES) * LANES * ROWS];
    int[] magnitudes = new int[LANES];
    int sum = 0;
    for (int i = 0; i < ints; i++) {
      int lane = i & (LANES - 1);
      int magnitude = 0;
      for (int row = 0; row < ROWS; row++) {
        weights[(i - lane) * ROWS + row * LANES + lane] = Nibbles.weights(query, i, row);
        int at = i * Nibbles.PER_INT + row;
        magnitude += Math.abs(query[at]) + Math.abs(query[at + ROWS]);
        sum += query[at] + query[at + ROWS];
      }
      magnitudes[lane] += magnitude;
    }
    int all = 0;
    int largest = 0;
    for (int magnitude : magnitudes) {
      all += magnitude;
      largest = Math.max(largest, magnitude);
    }
    bestProduct = Nibbles.TOP_LEVEL * all;
    bestSum = Nibbles.TOP_LEVEL * (all + sum) / 2;
    fits = Nibbles.TOP_LEVEL * largest <= Short.MAX_VALUE;
  }

  @Override
  public int bestProduct() {
    return bestProduct;
  }

  @Override
  public void distances(MemorySegment codes, long[] offsets, int count, int[] distances) {
    int quarter = Math.ceilDiv(count, 4);
    for (int first = 0; first < quarter; first++) {
      fourDistances(codes, offsets, first, quarter, count - 1, distances);
    }
  }

  /**
   * A place past the last repeats it. The arithmetic is written out, because a vector that is
   * passed to a method which the compiler does not inline is allocated on the heap.
   */
  private void fourDistances(
      MemorySegment codes, long[] offsets, int first, int step, int last, int[] distances) {
    int[] weights = this.weights;
    int second = Math.min(first + step, last);
    int third = Math.min(second + step, last);
    int fourth = Math.min(third + step, last);
    long start0 = offsets[first];
    long start1 = offsets[second];
    long start2 = offsets[third];
    long start3 = offsets[fourth];
    ShortVector s0 = IntVector.zero(SPECIES).reinterpretAsShorts();
    ShortVector s1 = s0;
    ShortVector s2 = s0;
    ShortVector s3 = s0;
    for (int i = 0; i < weights.length; i += ROWS * LANES) {
      long at = i; // each int of a code has four weights, and four bytes
      ShortVector w0 = IntVector.fromArray(SPECIES, weights, i).reinterpretAsShorts();
      ShortVector w1 = IntVector.fromArray(SPECIES, weights, i + LANES).reinterpretAsShorts();
      ShortVector w2 = IntVector.fromArray(SPECIES, weights, i + 2 * LANES).reinterpretAsShorts();
      ShortVector w3 = IntVector.fromArray(SPECIES, weights, i + 3 * LANES).reinterpretAsShorts();
      IntVector x0 = IntVector.fromMemorySegment(SPECIES, codes, start0 + at, LITTLE_ENDIAN);
      s0 = s0.add(x0.reinterpretAsShorts().mul(w0));
      s0 = s0.add(x0.lanewise(LSHR, 4).reinterpretAsShorts().mul(w1));
      s0 = s0.add(x0.lanewise(LSHR, 8).reinterpretAsShorts().mul(w2));
      s0 = s0.add(x0.lanewise(LSHR, 12).reinterpretAsShorts().mul(w3));
      IntVector x1 = IntVector.fromMemorySegment(SPECIES, codes, start1 + at, LITTLE_ENDIAN);
      s1 = s1.add(x1.reinterpretAsShorts().mul(w0));
      s1 = s1.add(x1.lanewise(LSHR, 4).reinterpretAsShorts().mul(w1));
      s1 = s1.add(x1.lanewise(LSHR, 8).reinterpretAsShorts().mul(w2));
      s1 = s1.add(x1.lanewise(LSHR, 12).reinterpretAsShorts().mul(w3));
      IntVector x2 = IntVector.fromMemorySegment(SPECIES, codes, start2 + at, LITTLE_ENDIAN);
      s2 = s2.add(x2.reinterpretAsShorts().mul(w0));
      s2 = s2.add(x2.lanewise(LSHR, 4).reinterpretAsShorts().mul(w1));
      s2 = s2.add(x2.lanewise(LSHR, 8).reinterpretAsShorts().mul(w2));
      s2 = s2.add(x2.lanewise(LSHR, 12).reinterpretAsShorts().mul(w3));
      IntVector x3 = IntVector.fromMemorySegment(SPECIES, codes, start3 + at, LITTLE_ENDIAN);
      s3 = s3.add(x3.reinterpretAsShorts().mul(w0));
      s3 = s3.add(x3.lanewise(LSHR, 4).reinterpretAsShorts().mul(w1));
      s3 = s3.add(x3.lanewise(LSHR, 8).reinterpretAsShorts().mul(w2));
      s3 = s3.add(x3.lanewise(LSHR, 12).reinterpretAsShorts().mul(w3));
    }
    // The sum of an int's two shorts ends up in the upper one.
    IntVector p0 = s0.reinterpretAsInts();
    distances[first] = bestSum - p0.add(p0.lanewise(LSHL, 16)).lanewise(ASHR, 16).reduceLanes(ADD);
    IntVector p1 = s1.reinterpretAsInts();
    distances[second] = bestSum - p1.add(p1.lanewise(LSHL, 16)).lanewise(ASHR, 16).reduceLanes(ADD);
    IntVector p2 = s2.reinterpretAsInts();
    distances[third] = bestSum - p2.add(p2.lanewise(LSHL, 16)).lanewise(ASHR, 16).reduceLanes(ADD);
    IntVector p3 = s3.reinterpretAsInts();
    distances[fourth] = bestSum - p3.add(p3.lanewise(LSHL, 16)).lanewise(ASHR, 16).reduceLanes(ADD);
  }
}
