package dev.winnow.rerank.internal.simd;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** {@link Levels#round} with the Vector API. */
final class SimdLevels {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

  /** A float this large has no fraction, so adding it leaves a rounded integer in the low bits. */
  private static final float NO_FRACTION = 0x1p23f;

  private SimdLevels() {}

  static void round(float[] values, float stepsPerUnit, int bits, float[] odd, long[] planes) {
    float top = (1 << bits) - 1;
    for (int i = 0; i < values.length; i += SPECIES.length()) {
      FloatVector level = FloatVector.fromArray(SPECIES, values, i).mul(stepsPerUnit).add(top / 2);
      level = level.blend(0, level.lt(0));
      level = level.blend(top, level.compare(VectorOperators.GT, top));
      level.add(NO_FRACTION).intoArray(odd, i);
    }
    for (int plane = 0; plane < bits; plane++) {
      for (int first = 0; first < values.length; first += Long.SIZE) {
        planes[(plane * values.length + first) / Long.SIZE] = word(odd, first, plane);
      }
    }
    for (int i = 0; i < values.length; i += SPECIES.length()) {
      FloatVector.fromArray(SPECIES, odd, i).sub(NO_FRACTION).mul(2).sub(top).intoArray(odd, i);
    }
  }

  private static long word(float[] levels, int first, int plane) {
    long word = 0;
    for (int i = 0; i < Long.SIZE; i += SPECIES.length()) {
      IntVector level = FloatVector.fromArray(SPECIES, levels, first + i).reinterpretAsInts();
      word |= level.and(1 << plane).compare(VectorOperators.NE, 0).toLong() << i;
    }
    return word;
  }
}
