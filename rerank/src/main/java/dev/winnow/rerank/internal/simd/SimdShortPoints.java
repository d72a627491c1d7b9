package dev.winnow.rerank.internal.simd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.I2F;
import static jdk.incubator.vector.VectorOperators.LSHL;

import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link ShortPoints} with the Vector API. Widening shorts is slow, so they are read in pairs as
 * ints, and each is converted in the upper half of one.
 */
final class SimdShortPoints {
  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final int UPPER_HALF = -1 << Short.SIZE;

  /** What a short of one is worth in the upper half. The factors are negative, to subtract. */
  private static final float SHIFTED_ONE = 1 << Short.SIZE;

  private SimdShortPoints() {}

  /**
   * Takes four points at a time, because starting and ending the loop costs as much as a few
   * hundred dimensions do. It is written out, since a vector passed to a method that is not inlined
   * goes to the heap.
   */
  static void squaredDistances(
      float[] even,
      float[] odd,
      MemorySegment points,
      long[] starts,
      float[] squares,
      int first,
      int step) {
    long start0 = starts[0];
    long start1 = starts[1];
    long start2 = starts[2];
    long start3 = starts[3];
    FloatVector f0 = FloatVector.broadcast(FLOATS, points.get(Simd.FLOAT, start0) / -SHIFTED_ONE);
    FloatVector f1 = FloatVector.broadcast(FLOATS, points.get(Simd.FLOAT, start1) / -SHIFTED_ONE);
    FloatVector f2 = FloatVector.broadcast(FLOATS, points.get(Simd.FLOAT, start2) / -SHIFTED_ONE);
    FloatVector f3 = FloatVector.broadcast(FLOATS, points.get(Simd.FLOAT, start3) / -SHIFTED_ONE);
    FloatVector s0 = FloatVector.zero(FLOATS);
    FloatVector s1 = s0;
    FloatVector s2 = s0;
    FloatVector s3 = s0;
    for (int i = 0; i < even.length; i += FLOATS.length()) {
      long at = Float.BYTES + (long) i * Integer.BYTES;
      FloatVector q = FloatVector.fromArray(FLOATS, even, i);
      FloatVector r = FloatVector.fromArray(FLOATS, odd, i);
      IntVector x0 = IntVector.fromMemorySegment(INTS, points, start0 + at, LITTLE_ENDIAN);
      FloatVector d0 = ((FloatVector) x0.lanewise(LSHL, Short.SIZE).convert(I2F, 0)).fma(f0, q);
      FloatVector e0 = ((FloatVector) x0.and(UPPER_HALF).convert(I2F, 0)).fma(f0, r);
      s0 = e0.fma(e0, d0.fma(d0, s0));
      IntVector x1 = IntVector.fromMemorySegment(INTS, points, start1 + at, LITTLE_ENDIAN);
      FloatVector d1 = ((FloatVector) x1.lanewise(LSHL, Short.SIZE).convert(I2F, 0)).fma(f1, q);
      FloatVector e1 = ((FloatVector) x1.and(UPPER_HALF).convert(I2F, 0)).fma(f1, r);
      s1 = e1.fma(e1, d1.fma(d1, s1));
      IntVector x2 = IntVector.fromMemorySegment(INTS, points, start2 + at, LITTLE_ENDIAN);
      FloatVector d2 = ((FloatVector) x2.lanewise(LSHL, Short.SIZE).convert(I2F, 0)).fma(f2, q);
      FloatVector e2 = ((FloatVector) x2.and(UPPER_HALF).convert(I2F, 0)).fma(f2, r);
      s2 = e2.fma(e2, d2.fma(d2, s2));
      IntVector x3 = IntVector.fromMemorySegment(INTS, points, start3 + at, LITTLE_ENDIAN);
      FloatVector d3 = ((FloatVector) x3.lanewise(LSHL, Short.SIZE).convert(I2F, 0)).fma(f3, q);
      FloatVector e3 = ((FloatVector) x3.and(UPPER_HALF).convert(I2F, 0)).fma(f3, r);
      s3 = e3.fma(e3, d3.fma(d3, s3));
    }
    squares[first] = s0.reduceLanes(ADD);
    squares[first + step] = s1.reduceLanes(ADD);
    squares[first + 2 * step] = s2.reduceLanes(ADD);
    squares[first + 3 * step] = s3.reduceLanes(ADD);
  }
}
