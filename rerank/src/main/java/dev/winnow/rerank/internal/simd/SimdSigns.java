package dev.winnow.rerank.internal.simd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.BIT_COUNT;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link Signs#differences} with 256-bit vectors. */
final class SimdSigns {
  private static final VectorSpecies<Long> SPECIES = LongVector.SPECIES_256;
  private static final int LANES = 4;

  private SimdSigns() {}

  /** Adds the differences in eight words, so that the query's eight stay in registers. */
  static void addDifferences(
      long[] query, int word, MemorySegment codes, long[] offsets, int count, int[] differences) {
    int mask = query.length / 2 + word;
    LongVector first = LongVector.fromArray(SPECIES, query, word);
    LongVector second = LongVector.fromArray(SPECIES, query, word + LANES);
    LongVector firstMask = LongVector.fromArray(SPECIES, query, mask);
    LongVector secondMask = LongVector.fromArray(SPECIES, query, mask + LANES);
    for (int i = 0; i < count; i++) {
      long at = offsets[i] + (long) word * Long.BYTES;
      LongVector low = LongVector.fromMemorySegment(SPECIES, codes, at, LITTLE_ENDIAN);
      LongVector high =
          LongVector.fromMemorySegment(SPECIES, codes, at + LANES * Long.BYTES, LITTLE_ENDIAN);
      differences[i] +=
          (int)
              low.lanewise(XOR, first)
                  .and(firstMask)
                  .lanewise(BIT_COUNT)
                  .add(high.lanewise(XOR, second).and(secondMask).lanewise(BIT_COUNT))
                  .reduceLanes(ADD);
    }
  }
}
