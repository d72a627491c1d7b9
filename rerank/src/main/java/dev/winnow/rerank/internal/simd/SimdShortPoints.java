package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;
import org.apache.lucene.util.Constants;

/** {@link ShortPoints#squaredDistance} with the Vector API. */
final class SimdShortPoints {
  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Short> SHORTS =
      VectorSpecies.of(short.class, VectorShape.forBitSize(FLOATS.vectorBitSize() / 2));

  private SimdShortPoints() {}

  static float squaredDistance(float[] query, MemorySegment points, long offset, float scale) {
    FloatVector even = FloatVector.zero(FLOATS);
    FloatVector odd = even;
    FloatVector factor = FloatVector.broadcast(FLOATS, -scale);
    for (int i = 0; i < query.length; i += 2 * FLOATS.length()) {
      int j = i + FLOATS.length();
      FloatVector first =
          multiplyAdd(load(points, offset, i), factor, FloatVector.fromArray(FLOATS, query, i));
      FloatVector second =
          multiplyAdd(load(points, offset, j), factor, FloatVector.fromArray(FLOATS, query, j));
      even = multiplyAdd(first, first, even);
      odd = multiplyAdd(second, second, odd);
    }
    return even.add(odd).reduceLanes(VectorOperators.ADD);
  }

  private static FloatVector multiplyAdd(FloatVector a, FloatVector b, FloatVector c) {
    return Constants.HAS_FAST_VECTOR_FMA ? a.fma(b, c) : a.mul(b).add(c);
  }

  private static FloatVector load(MemorySegment points, long offset, int index) {
    return (FloatVector)
        ShortVector.fromMemorySegment(
                SHORTS, points, offset + (long) index * Short.BYTES, ByteOrder.LITTLE_ENDIAN)
            .convertShape(VectorOperators.S2F, FLOATS, 0);
  }
}
