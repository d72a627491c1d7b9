package dev.winnow.rerank.internal.simd;

import static jdk.incubator.vector.VectorOperators.BIT_COUNT;
import static jdk.incubator.vector.VectorOperators.XOR;

import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link HammingTable#differences} with 512-bit vectors. */
final class SimdHamming {
  private static final VectorSpecies<Long> SPECIES = LongVector.SPECIES_512;

  private SimdHamming() {}

  static void differences(long[] table, long[] origin, int count, long[] counts) {
    for (int first = 0; first < count; first += HammingTable.LANES) {
      LongVector sum = LongVector.zero(SPECIES);
      int start = first * origin.length;
      for (int word = 0; word < origin.length; word++) {
        LongVector bits = LongVector.fromArray(SPECIES, table, start + word * HammingTable.LANES);
        sum = sum.add(bits.lanewise(XOR, origin[word]).lanewise(BIT_COUNT));
      }
      sum.intoArray(counts, first);
    }
  }
}
