package dev.winnow.rerank.internal.simd;

import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Sums over four vectors at a time, so that four streams of cache misses overlap.
 *
 * <p>Each method covers the dimensions below {@link #bound} and leaves its sums lane by lane. The
 * caller adds the lanes up, because {@code reduceLanes} does so in an order that changes when the
 * method is compiled, and a score must not.
 */
final class SimdFloats {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Byte> BYTES = SPECIES.withLanes(byte.class);
  static final int LANES = SPECIES.length();

  private SimdFloats() {}

  static int vectorBits() {
    return SPECIES.vectorBitSize();
  }

  static int bound(int dimensions) {
    return SPECIES.loopBound(dimensions);
  }

  /** Leaves four inner products with the query, then the four vectors' sums of squares. */
  static void productsAndSquares(float[] query, byte[][] vectors, float[] lanes) {
    byte[] v0 = vectors[0];
    byte[] v1 = vectors[1];
    byte[] v2 = vectors[2];
    byte[] v3 = vectors[3];
    FloatVector p0 = FloatVector.zero(SPECIES);
    FloatVector p1 = p0;
    FloatVector p2 = p0;
    FloatVector p3 = p0;
    FloatVector s0 = p0;
    FloatVector s1 = p0;
    FloatVector s2 = p0;
    FloatVector s3 = p0;
    for (int i = 0, bound = bound(query.length); i < bound; i += LANES) {
      int at = i * Float.BYTES;
      FloatVector q = FloatVector.fromArray(SPECIES, query, i);
      FloatVector x0 = ByteVector.fromArray(BYTES, v0, at).reinterpretAsFloats();
      FloatVector x1 = ByteVector.fromArray(BYTES, v1, at).reinterpretAsFloats();
      FloatVector x2 = ByteVector.fromArray(BYTES, v2, at).reinterpretAsFloats();
      FloatVector x3 = ByteVector.fromArray(BYTES, v3, at).reinterpretAsFloats();
      p0 = p0.add(x0.mul(q));
      p1 = p1.add(x1.mul(q));
      p2 = p2.add(x2.mul(q));
      p3 = p3.add(x3.mul(q));
      s0 = s0.add(x0.mul(x0));
      s1 = s1.add(x1.mul(x1));
      s2 = s2.add(x2.mul(x2));
      s3 = s3.add(x3.mul(x3));
    }
    p0.intoArray(lanes, 0);
    p1.intoArray(lanes, LANES);
    p2.intoArray(lanes, 2 * LANES);
    p3.intoArray(lanes, 3 * LANES);
    s0.intoArray(lanes, 4 * LANES);
    s1.intoArray(lanes, 5 * LANES);
    s2.intoArray(lanes, 6 * LANES);
    s3.intoArray(lanes, 7 * LANES);
  }

  /** Leaves four squared distances from the query. */
  static void squaredDistances(float[] query, byte[][] vectors, float[] lanes) {
    byte[] v0 = vectors[0];
    byte[] v1 = vectors[1];
    byte[] v2 = vectors[2];
    byte[] v3 = vectors[3];
    FloatVector s0 = FloatVector.zero(SPECIES);
    FloatVector s1 = s0;
    FloatVector s2 = s0;
    FloatVector s3 = s0;
    for (int i = 0, bound = bound(query.length); i < bound; i += LANES) {
      int at = i * Float.BYTES;
      FloatVector q = FloatVector.fromArray(SPECIES, query, i);
      FloatVector d0 = ByteVector.fromArray(BYTES, v0, at).reinterpretAsFloats().sub(q);
      FloatVector d1 = ByteVector.fromArray(BYTES, v1, at).reinterpretAsFloats().sub(q);
      FloatVector d2 = ByteVector.fromArray(BYTES, v2, at).reinterpretAsFloats().sub(q);
      FloatVector d3 = ByteVector.fromArray(BYTES, v3, at).reinterpretAsFloats().sub(q);
      s0 = s0.add(d0.mul(d0));
      s1 = s1.add(d1.mul(d1));
      s2 = s2.add(d2.mul(d2));
      s3 = s3.add(d3.mul(d3));
    }
    s0.intoArray(lanes, 0);
    s1.intoArray(lanes, LANES);
    s2.intoArray(lanes, 2 * LANES);
    s3.intoArray(lanes, 3 * LANES);
  }

  /** Does as much of one block of {@link Butterflies} as fills whole vectors, and says how much. */
  static int butterflies(float[] v, int block, int step) {
    int bound = bound(step);
    for (int i = block; i < block + bound; i += LANES) {
      FloatVector v0 = FloatVector.fromArray(SPECIES, v, i);
      FloatVector v1 = FloatVector.fromArray(SPECIES, v, i + step);
      FloatVector v2 = FloatVector.fromArray(SPECIES, v, i + 2 * step);
      FloatVector v3 = FloatVector.fromArray(SPECIES, v, i + 3 * step);
      v0.add(v1).add(v2.add(v3)).intoArray(v, i);
      v0.sub(v1).add(v2.sub(v3)).intoArray(v, i + step);
      v0.add(v1).sub(v2.add(v3)).intoArray(v, i + 2 * step);
      v0.sub(v1).sub(v2.sub(v3)).intoArray(v, i + 3 * step);
    }
    return bound;
  }
}
