package dev.winnow.rerank.internal.simd;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** {@link Levels} with the Vector API. */
final class SimdLevels {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

  /** A float this large has no fraction, so adding it leaves a rounded integer in the low bits. */
  private static final float NO_FRACTION = 0x1p23f;

  private SimdLevels() {}

  static void round(float[] values, float stepsPerUnit, int bits, float[] odd) {
    float top = (1 << bits) - 1;
    for (int i = 0; i < values.length; i += SPECIES.length()) {
      FloatVector level = FloatVector.fromArray(SPECIES, values, i).mul(stepsPerUnit).add(top / 2);
      level = level.blend(0, level.lt(0));
      level = level.blend(top, level.compare(VectorOperators.GT, top));
      level.add(NO_FRACTION).sub(NO_FRACTION).mul(2).sub(top).intoArray(odd, i);
    }
  }

  static long word(float[] values, int first, int offset, int bit) {
    long word = 0;
    for (int i = 0; i < Long.SIZE; i += SPECIES.length()) {
      FloatVector shifted =
          FloatVector.fromArray(SPECIES, values, first + i).add(offset + NO_FRACTION);
      word |=
          shifted.reinterpretAsInts().and(1 << bit).compare(VectorOperators.NE, 0).toLong() << i;
    }
    return word;
  }
}
