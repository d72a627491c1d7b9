package dev.winnow.rerank.internal.simd;

import static dev.winnow.rerank.internal.simd.MaxSimLoops.BYTE_VALUES;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;
import org.apache.lucene.util.BitUtil;
import org.apache.lucene.util.Constants;

/**
 * The steps of {@link MaxSimLoops} with the Vector API, each for one block of query rows. They are
 * short, so that the compiler inlines every vector operation and allocates none.
 */
final class SimdMaxSim {
  /** With two vectors of query rows, this many make eight independent sums. */
  static final int ROWS = 4;

  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Integer> INTS = FLOATS.withLanes(int.class);
  private static final int LANES = FLOATS.length();

  private SimdMaxSim() {}

  /**
   * Raises {@code best} by four rows from {@code first} on. The last row stands in for any beyond.
   */
  static void products(
      float[] columns,
      int block,
      int dimensions,
      float[] rows,
      float[] factors,
      int first,
      int last,
      float[] best) {
    int second = Math.min(first + 1, last);
    int third = Math.min(first + 2, last);
    int fourth = Math.min(first + 3, last);
    FloatVector low0 = FloatVector.zero(FLOATS);
    FloatVector low1 = low0;
    FloatVector low2 = low0;
    FloatVector low3 = low0;
    FloatVector high0 = low0;
    FloatVector high1 = low0;
    FloatVector high2 = low0;
    FloatVector high3 = low0;
    for (int i = 0; i < dimensions; i++) {
      int at = block * dimensions + i * 2 * LANES;
      FloatVector low = FloatVector.fromArray(FLOATS, columns, at);
      FloatVector high = FloatVector.fromArray(FLOATS, columns, at + LANES);
      FloatVector x0 = FloatVector.broadcast(FLOATS, rows[first * dimensions + i]);
      FloatVector x1 = FloatVector.broadcast(FLOATS, rows[second * dimensions + i]);
      FloatVector x2 = FloatVector.broadcast(FLOATS, rows[third * dimensions + i]);
      FloatVector x3 = FloatVector.broadcast(FLOATS, rows[fourth * dimensions + i]);
      low0 = multiplyAdd(low, x0, low0);
      low1 = multiplyAdd(low, x1, low1);
      low2 = multiplyAdd(low, x2, low2);
      low3 = multiplyAdd(low, x3, low3);
      high0 = multiplyAdd(high, x0, high0);
      high1 = multiplyAdd(high, x1, high1);
      high2 = multiplyAdd(high, x2, high2);
      high3 = multiplyAdd(high, x3, high3);
    }
    FloatVector f0 = FloatVector.broadcast(FLOATS, factors[first]);
    FloatVector f1 = FloatVector.broadcast(FLOATS, factors[second]);
    FloatVector f2 = FloatVector.broadcast(FLOATS, factors[third]);
    FloatVector f3 = FloatVector.broadcast(FLOATS, factors[fourth]);
    FloatVector low = low0.mul(f0).max(low1.mul(f1)).max(low2.mul(f2).max(low3.mul(f3)));
    FloatVector high = high0.mul(f0).max(high1.mul(f1)).max(high2.mul(f2).max(high3.mul(f3)));
    low.max(FloatVector.fromArray(FLOATS, best, block)).intoArray(best, block);
    high.max(FloatVector.fromArray(FLOATS, best, block + LANES)).intoArray(best, block + LANES);
  }

  private static FloatVector multiplyAdd(FloatVector a, FloatVector b, FloatVector sum) {
    return Constants.HAS_FAST_VECTOR_FMA ? a.fma(b, sum) : a.mul(b).add(sum);
  }

  /** Raises {@code best} by the coded row at {@code at}. */
  static void estimates(
      MaxSimLoops.SignTable table, int block, float[] along, byte[] codes, int at, float[] best) {
    int[] sums = table.sums();
    int bytes = table.words() * Long.BYTES;
    int byteInts = BYTE_VALUES * LANES;
    int start = block / (2 * LANES) * bytes * byteInts;
    IntVector sum = IntVector.zero(INTS);
    for (int i = 0; i < bytes; i += Integer.BYTES, start += Integer.BYTES * byteInts) {
      int signs = (int) BitUtil.VH_LE_INT.get(codes, at + MaxSimLoops.ROW_FACTOR_BYTES + i);
      IntVector first = entry(sums, start, signs);
      IntVector second = entry(sums, start + byteInts, signs >> Byte.SIZE);
      IntVector third = entry(sums, start + 2 * byteInts, signs >> (2 * Byte.SIZE));
      IntVector fourth = entry(sums, start + 3 * byteInts, signs >> (3 * Byte.SIZE));
      sum = sum.add(first.add(second).add(third.add(fourth)));
    }
    IntVector low =
        sum.lanewise(VectorOperators.LSHL, Short.SIZE).lanewise(VectorOperators.ASHR, Short.SIZE);
    IntVector high = sum.sub(low).lanewise(VectorOperators.ASHR, Short.SIZE);
    FloatVector weight = FloatVector.broadcast(FLOATS, MaxSimLoops.half(codes, at));
    FloatVector scale = FloatVector.broadcast(FLOATS, MaxSimLoops.half(codes, at + Short.BYTES));
    raise(low, scale, weight, table.steps(), along, best, block);
    raise(high, scale, weight, table.steps(), along, best, block + LANES);
  }

  private static IntVector entry(int[] sums, int start, int signs) {
    return IntVector.fromArray(INTS, sums, start + (signs & (BYTE_VALUES - 1)) * LANES);
  }

  private static void raise(
      IntVector sum,
      FloatVector scale,
      FloatVector weight,
      float[] steps,
      float[] along,
      float[] best,
      int at) {
    FloatVector estimate =
        ((FloatVector) sum.convert(VectorOperators.I2F, 0))
            .mul(FloatVector.fromArray(FLOATS, steps, at))
            .mul(scale)
            .add(FloatVector.fromArray(FLOATS, along, at).mul(weight));
    // Not max, whose rules for NaN and zeros take several instructions on x86.
    FloatVector old = FloatVector.fromArray(FLOATS, best, at);
    old.blend(estimate, old.lt(estimate)).intoArray(best, at);
  }
}
