package dev.winnow.rerank.internal.simd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.GE;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.MAX;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorSpecies;

/** {@link WalkLoops}, {@link Buckets#assign} and {@link ShortSort} with the Vector API. */
final class SimdWalkLoops {
  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Long> HALF_LINE = LongVector.SPECIES_256;
  private static final int LANES = INTS.length();
  private static final int[] LANE_NUMBERS = IntStream.range(0, LANES).toArray();

  static final int RANKS_AT_ONCE = 4 * LANES;

  private SimdWalkLoops() {}

  /** Each lane picks the two ints that its number lies in, and shifts them into place. */
  static int unpack(
      MemorySegment memory, int bits, long[] firstBits, int[] lengths, int rows, int[] target) {
    IntVector steps = IntVector.fromArray(INTS, LANE_NUMBERS, 0).mul(bits);
    int mask = -1 >>> (Integer.SIZE - bits);
    int size = 0;
    for (int row = 0; row < rows; row++) {
      long bit = firstBits[row];
      int end = size + lengths[row];
      do {
        IntVector packed = IntVector.fromMemorySegment(INTS, memory, bit >>> 3, LITTLE_ENDIAN);
        IntVector starts = steps.add((int) bit & 7);
        IntVector ints = starts.lanewise(LSHR, 5);
        // Shifts count modulo 32, so the upper int's shift of up to 32 is made in two parts.
        IntVector upper =
            ints.add(1).selectFrom(packed).lanewise(LSHL, 1).lanewise(LSHL, starts.not());
        ints.selectFrom(packed).lanewise(LSHR, starts).or(upper).and(mask).intoArray(target, size);
        size += LANES;
        bit += (long) LANES * bits;
      } while (size < end);
      size = end;
    }
    return size;
  }

  static void gather(
      MemorySegment memory,
      int[] lines,
      int from,
      int to,
      long[] flips,
      long[] mask,
      long[] target) {
    int half = HALF_LINE.length();
    LongVector firstFlips = LongVector.fromArray(HALF_LINE, flips, 0);
    LongVector lastFlips = LongVector.fromArray(HALF_LINE, flips, half);
    LongVector firstMask = LongVector.fromArray(HALF_LINE, mask, 0);
    LongVector lastMask = LongVector.fromArray(HALF_LINE, mask, half);
    for (int i = 0; i < to - from; i++) {
      long at = (long) lines[from + i] * CacheLines.LINE_BYTES;
      LongVector first = LongVector.fromMemorySegment(HALF_LINE, memory, at, LITTLE_ENDIAN);
      LongVector last =
          LongVector.fromMemorySegment(
              HALF_LINE, memory, at + HALF_LINE.vectorByteSize(), LITTLE_ENDIAN);
      first.lanewise(XOR, firstFlips).and(firstMask).intoArray(target, i * CacheLines.LINE_WORDS);
      last.lanewise(XOR, lastFlips)
          .and(lastMask)
          .intoArray(target, i * CacheLines.LINE_WORDS + half);
    }
  }

  static int keepEven(int[] values, int[] flags, int count) {
    IntVector lanes = IntVector.fromArray(INTS, LANE_NUMBERS, 0);
    int size = 0;
    for (int i = 0; i < count; i += LANES) {
      VectorMask<Integer> kept =
          IntVector.fromArray(INTS, flags, i).and(1).eq(0).and(lanes.lt(count - i));
      IntVector.fromArray(INTS, values, i).compress(kept).intoArray(values, size);
      size += kept.trueCount();
    }
    return size;
  }

  static int reaching(
      float[] scores,
      float[] errors,
      float weight,
      float[] otherErrors,
      float otherWeight,
      int count,
      float threshold,
      int[] kept) {
    IntVector lanes = IntVector.fromArray(INTS, LANE_NUMBERS, 0);
    int size = 0;
    for (int i = 0; i < count; i += LANES) {
      FloatVector high =
          FloatVector.fromArray(FLOATS, scores, i)
              .add(FloatVector.fromArray(FLOATS, errors, i).mul(weight))
              .add(FloatVector.fromArray(FLOATS, otherErrors, i).mul(otherWeight));
      IntVector places = lanes.add(i);
      VectorMask<Integer> reaches = high.compare(GE, threshold).cast(INTS).and(places.lt(count));
      places.compress(reaches).intoArray(kept, size);
      size += reaches.trueCount();
    }
    return size;
  }

  static int select(
      float[] scores,
      float[] errors,
      float[] furtherErrors,
      int count,
      float reserve,
      float threshold,
      int[] kept,
      float[] dropped) {
    FloatVector best = FloatVector.fromArray(FLOATS, dropped, 0);
    IntVector lanes = IntVector.fromArray(INTS, LANE_NUMBERS, 0);
    int size = 0;
    for (int i = 0; i < count; i += LANES) {
      FloatVector score = FloatVector.fromArray(FLOATS, scores, i);
      FloatVector error = FloatVector.fromArray(FLOATS, errors, i);
      IntVector places = lanes.add(i);
      VectorMask<Float> used = places.lt(count).cast(FLOATS);
      VectorMask<Float> reaches = score.add(error.mul(reserve)).compare(GE, threshold).and(used);
      FloatVector high = score.add(error).add(FloatVector.fromArray(FLOATS, furtherErrors, i));
      best = best.blend(high, high.compare(GT, best).and(used.andNot(reaches)));
      places.compress(reaches.cast(INTS)).intoArray(kept, size);
      size += reaches.trueCount();
    }
    best.intoArray(dropped, 0);
    return size;
  }

  static int assign(
      Buckets scale, float[] scores, float[] errors, float[] spreads, int count, int[] buckets) {
    float perUnit = 1 / scale.unit();
    IntVector highest = IntVector.zero(INTS);
    IntVector lanes = IntVector.fromArray(INTS, LANE_NUMBERS, 0);
    for (int i = 0; i < count; i += LANES) {
      FloatVector distance =
          FloatVector.fromArray(FLOATS, scores, i)
              .add(FloatVector.fromArray(FLOATS, errors, i).mul(scale.errorWeight()))
              .add(FloatVector.fromArray(FLOATS, spreads, i).mul(scale.spreadWeight()))
              .sub(scale.origin())
              .mul(perUnit);
      IntVector bits = distance.abs().add(1).reinterpretAsInts();
      IntVector steps = bits.sub(Buckets.ONE).lanewise(LSHR, Buckets.DROPPED_BITS);
      IntVector signs = distance.reinterpretAsInts().lanewise(ASHR, 31);
      IntVector bucket = steps.min(Buckets.HALF - 1).lanewise(XOR, signs).add(Buckets.HALF);
      bucket.intoArray(buckets, i);
      IntVector used = lanes.add(i - count).lanewise(ASHR, 31);
      highest = highest.max(bucket.and(used));
    }
    return highest.reduceLanes(MAX);
  }

  /**
   * For each of the first {@code count} keys, how many of those are lower.
   *
   * @param keys have room for {@link #RANKS_AT_ONCE} more, and differences that fit an int
   */
  static int[] ranks(int[] keys, int count) {
    int[] ranks = new int[keys.length];
    for (int i = 0; i < count; i += RANKS_AT_ONCE) {
      IntVector k0 = IntVector.fromArray(INTS, keys, i);
      IntVector k1 = IntVector.fromArray(INTS, keys, i + LANES);
      IntVector k2 = IntVector.fromArray(INTS, keys, i + 2 * LANES);
      IntVector k3 = IntVector.fromArray(INTS, keys, i + 3 * LANES);
      IntVector r0 = IntVector.zero(INTS);
      IntVector r1 = r0;
      IntVector r2 = r0;
      IntVector r3 = r0;
      for (int j = 0; j < count; j++) {
        IntVector other = IntVector.broadcast(INTS, keys[j]);
        r0 = r0.add(other.sub(k0).lanewise(LSHR, 31));
        r1 = r1.add(other.sub(k1).lanewise(LSHR, 31));
        r2 = r2.add(other.sub(k2).lanewise(LSHR, 31));
        r3 = r3.add(other.sub(k3).lanewise(LSHR, 31));
      }
      r0.intoArray(ranks, i);
      r1.intoArray(ranks, i + LANES);
      r2.intoArray(ranks, i + 2 * LANES);
      r3.intoArray(ranks, i + 3 * LANES);
    }
    return ranks;
  }
}
