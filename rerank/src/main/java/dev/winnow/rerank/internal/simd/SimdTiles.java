package dev.winnow.rerank.internal.simd;

import static org.apache.lucene.util.Constants.HAS_FAST_VECTOR_FMA;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link Tiles#multiply} with the Vector API. */
final class SimdTiles {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();

  private SimdTiles() {}

  /** Written out, since a vector passed to a method that is not inlined goes to the heap. */
  static void multiply(float[] left, float[] right, int skipped, int depth, float[] tile) {
    FloatVector a0 = FloatVector.zero(SPECIES);
    FloatVector a1 = a0;
    FloatVector a2 = a0;
    FloatVector a3 = a0;
    FloatVector b0 = a0;
    FloatVector b1 = a0;
    FloatVector b2 = a0;
    FloatVector b3 = a0;
    int start = skipped * Tiles.COLUMNS;
    for (int i = 0; i < depth; i++) {
      int from = start + i * Tiles.COLUMNS;
      FloatVector a = FloatVector.fromArray(SPECIES, right, from);
      FloatVector b = FloatVector.fromArray(SPECIES, right, from + LANES);
      int at = i * Tiles.ROWS;
      FloatVector f0 = FloatVector.broadcast(SPECIES, left[at]);
      FloatVector f1 = FloatVector.broadcast(SPECIES, left[at + 1]);
      FloatVector f2 = FloatVector.broadcast(SPECIES, left[at + 2]);
      FloatVector f3 = FloatVector.broadcast(SPECIES, left[at + 3]);
      a0 = HAS_FAST_VECTOR_FMA ? a.fma(f0, a0) : a.mul(f0).add(a0);
      b0 = HAS_FAST_VECTOR_FMA ? b.fma(f0, b0) : b.mul(f0).add(b0);
      a1 = HAS_FAST_VECTOR_FMA ? a.fma(f1, a1) : a.mul(f1).add(a1);
      b1 = HAS_FAST_VECTOR_FMA ? b.fma(f1, b1) : b.mul(f1).add(b1);
      a2 = HAS_FAST_VECTOR_FMA ? a.fma(f2, a2) : a.mul(f2).add(a2);
      b2 = HAS_FAST_VECTOR_FMA ? b.fma(f2, b2) : b.mul(f2).add(b2);
      a3 = HAS_FAST_VECTOR_FMA ? a.fma(f3, a3) : a.mul(f3).add(a3);
      b3 = HAS_FAST_VECTOR_FMA ? b.fma(f3, b3) : b.mul(f3).add(b3);
    }
    a0.intoArray(tile, 0);
    b0.intoArray(tile, LANES);
    a1.intoArray(tile, 2 * LANES);
    b1.intoArray(tile, 3 * LANES);
    a2.intoArray(tile, 4 * LANES);
    b2.intoArray(tile, 5 * LANES);
    a3.intoArray(tile, 6 * LANES);
    b3.intoArray(tile, 7 * LANES);
  }
}
