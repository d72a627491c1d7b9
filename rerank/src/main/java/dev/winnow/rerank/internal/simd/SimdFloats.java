package dev.winnow.rerank.internal.simd;

import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Sums over four vectors at a time, so that four streams of cache misses overlap.
 *
 * <p>Each method covers the dimensions below {@link #bound} and leaves its sums lane by lane. The
 * caller adds the lanes up, because {@code reduceLanes} does so in an order that changes when the
 * method is compiled, and a score must not.
 *
 * <p>Each also XORs the vectors' bytes into a {@linkplain FloatSums#compute parity}. In its
 * staggered part a member lies one step of the loop further on than the one before it. So its
 * values are carried to the next step in a register, and each step stores there only once.
 *
 * <p>The arithmetic is written out, because a vector that is passed to a method which the compiler
 * does not inline is allocated on the heap. Each vector is read through a slice of its own, which
 * makes the compiled loop faster than offsets into one.
 */
final class SimdFloats {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;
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
  static void productsAndSquares(
      float[] query, MemorySegment memory, long[] starts, float[] lanes, byte[] parity, int place) {
    long bytes = (long) query.length * Float.BYTES;
    MemorySegment v0 = memory.asSlice(starts[0], bytes);
    MemorySegment v1 = memory.asSlice(starts[1], bytes);
    MemorySegment v2 = memory.asSlice(starts[2], bytes);
    MemorySegment v3 = memory.asSlice(starts[3], bytes);
    FloatVector p0 = FloatVector.zero(SPECIES);
    FloatVector p1 = p0;
    FloatVector p2 = p0;
    FloatVector p3 = p0;
    FloatVector s0 = p0;
    FloatVector s1 = p0;
    FloatVector s2 = p0;
    FloatVector s3 = p0;
    ByteVector c1 = ByteVector.zero(BYTES);
    ByteVector c2 = c1;
    ByteVector c3 = c1;
    for (int i = 0, bound = bound(query.length); i < bound; i += LANES) {
      long at = (long) i * Float.BYTES;
      FloatVector q = FloatVector.fromArray(SPECIES, query, i);
      FloatVector x0 = FloatVector.fromMemorySegment(SPECIES, v0, at, ORDER);
      FloatVector x1 = FloatVector.fromMemorySegment(SPECIES, v1, at, ORDER);
      FloatVector x2 = FloatVector.fromMemorySegment(SPECIES, v2, at, ORDER);
      FloatVector x3 = FloatVector.fromMemorySegment(SPECIES, v3, at, ORDER);
      if (Simd.FMA) {
        p0 = x0.fma(q, p0);
        p1 = x1.fma(q, p1);
        p2 = x2.fma(q, p2);
        p3 = x3.fma(q, p3);
        s0 = x0.fma(x0, s0);
        s1 = x1.fma(x1, s1);
        s2 = x2.fma(x2, s2);
        s3 = x3.fma(x3, s3);
      } else {
        p0 = p0.add(x0.mul(q));
        p1 = p1.add(x1.mul(q));
        p2 = p2.add(x2.mul(q));
        p3 = p3.add(x3.mul(q));
        s0 = s0.add(x0.mul(x0));
        s1 = s1.add(x1.mul(x1));
        s2 = s2.add(x2.mul(x2));
        s3 = s3.add(x3.mul(x3));
      }
      int to = place + i * Float.BYTES;
      ByteVector.fromArray(BYTES, parity, to)
          .lanewise(XOR, c1)
          .lanewise(XOR, x0.reinterpretAsBytes())
          .intoArray(parity, to);
      int level = FloatSums.LEVEL + i * Float.BYTES;
      ByteVector.fromArray(BYTES, parity, level)
          .lanewise(XOR, x0.reinterpretAsBytes().lanewise(XOR, x1.reinterpretAsBytes()))
          .lanewise(XOR, x2.reinterpretAsBytes().lanewise(XOR, x3.reinterpretAsBytes()))
          .intoArray(parity, level);
      c1 = c2.lanewise(XOR, x1.reinterpretAsBytes());
      c2 = c3.lanewise(XOR, x2.reinterpretAsBytes());
      c3 = x3.reinterpretAsBytes();
    }
    int end = place + bound(query.length) * Float.BYTES;
    ByteVector.fromArray(BYTES, parity, end).lanewise(XOR, c1).intoArray(parity, end);
    end += BYTES.length();
    ByteVector.fromArray(BYTES, parity, end).lanewise(XOR, c2).intoArray(parity, end);
    end += BYTES.length();
    ByteVector.fromArray(BYTES, parity, end).lanewise(XOR, c3).intoArray(parity, end);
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
  static void squaredDistances(
      float[] query, MemorySegment memory, long[] starts, float[] lanes, byte[] parity, int place) {
    long bytes = (long) query.length * Float.BYTES;
    MemorySegment v0 = memory.asSlice(starts[0], bytes);
    MemorySegment v1 = memory.asSlice(starts[1], bytes);
    MemorySegment v2 = memory.asSlice(starts[2], bytes);
    MemorySegment v3 = memory.asSlice(starts[3], bytes);
    FloatVector s0 = FloatVector.zero(SPECIES);
    FloatVector s1 = s0;
    FloatVector s2 = s0;
    FloatVector s3 = s0;
    ByteVector c1 = ByteVector.zero(BYTES);
    ByteVector c2 = c1;
    ByteVector c3 = c1;
    for (int i = 0, bound = bound(query.length); i < bound; i += LANES) {
      long at = (long) i * Float.BYTES;
      FloatVector q = FloatVector.fromArray(SPECIES, query, i);
      FloatVector x0 = FloatVector.fromMemorySegment(SPECIES, v0, at, ORDER);
      FloatVector x1 = FloatVector.fromMemorySegment(SPECIES, v1, at, ORDER);
      FloatVector x2 = FloatVector.fromMemorySegment(SPECIES, v2, at, ORDER);
      FloatVector x3 = FloatVector.fromMemorySegment(SPECIES, v3, at, ORDER);
      FloatVector d0 = x0.sub(q);
      FloatVector d1 = x1.sub(q);
      FloatVector d2 = x2.sub(q);
      FloatVector d3 = x3.sub(q);
      s0 = s0.add(d0.mul(d0));
      s1 = s1.add(d1.mul(d1));
      s2 = s2.add(d2.mul(d2));
      s3 = s3.add(d3.mul(d3));
      int to = place + i * Float.BYTES;
      ByteVector.fromArray(BYTES, parity, to)
          .lanewise(XOR, c1)
          .lanewise(XOR, x0.reinterpretAsBytes())
          .intoArray(parity, to);
      int level = FloatSums.LEVEL + i * Float.BYTES;
      ByteVector.fromArray(BYTES, parity, level)
          .lanewise(XOR, x0.reinterpretAsBytes().lanewise(XOR, x1.reinterpretAsBytes()))
          .lanewise(XOR, x2.reinterpretAsBytes().lanewise(XOR, x3.reinterpretAsBytes()))
          .intoArray(parity, level);
      c1 = c2.lanewise(XOR, x1.reinterpretAsBytes());
      c2 = c3.lanewise(XOR, x2.reinterpretAsBytes());
      c3 = x3.reinterpretAsBytes();
    }
    int end = place + bound(query.length) * Float.BYTES;
    ByteVector.fromArray(BYTES, parity, end).lanewise(XOR, c1).intoArray(parity, end);
    end += BYTES.length();
    ByteVector.fromArray(BYTES, parity, end).lanewise(XOR, c2).intoArray(parity, end);
    end += BYTES.length();
    ByteVector.fromArray(BYTES, parity, end).lanewise(XOR, c3).intoArray(parity, end);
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
