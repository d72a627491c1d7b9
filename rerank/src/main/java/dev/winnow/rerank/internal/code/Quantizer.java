package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;
import org.jspecify.annotations.Nullable;

/**
 * How one segment's vectors become codes. Immutable.
 *
 * <p>Estimates rank as the metric does and can be compared between segments: they approximate the
 * inner product under {@code DOT}, and otherwise minus half the squared distance.
 */
public sealed interface Quantizer permits BitQuantizer, FloatQuantizer {
  /** Up to here the floats are no bigger than a node's links, and bits would be too coarse. */
  int MAX_UNQUANTIZED_DIMENSIONS = 32;

  /** A quantizer for vectors like those of {@code sample}, which is not empty. */
  static Quantizer train(Metric metric, int bits, List<float[]> sample) {
    int dimensions = sample.getFirst().length;
    return dimensions <= MAX_UNQUANTIZED_DIMENSIONS
        ? new FloatQuantizer(metric, dimensions)
        : BitQuantizer.train(metric, bits, sample);
  }

  static Quantizer read(DataInput in, Metric metric, int dimensions) throws IOException {
    int bits = in.readByte();
    return bits == Float.SIZE
        ? new FloatQuantizer(metric, dimensions)
        : BitQuantizer.read(in, metric, bits, dimensions);
  }

  /** An exact score in the units of the estimates. */
  static float asEstimate(Metric metric, float score) {
    return switch (metric) {
      case COSINE -> score - 1;
      case DOT -> score;
      case EUCLIDEAN -> -score * score / 2;
    };
  }

  void write(DataOutput out) throws IOException;

  /** The bits that a code spends on each dimension. */
  int bits();

  /** The size of a code as {@link #encode} makes it. */
  int codeBytes();

  /** A code's <em>head</em> is its last so many bytes, which a search reads at every visit. */
  default int headBytes() {
    return codeBytes();
  }

  /** Its <em>tail</em> is its first so many, which are stored apart. Zero if it is not split. */
  default int tailBytes() {
    return 0;
  }

  /** The size of a cell's stored center. */
  int centerBytes();

  /** The vector as the other methods take it. The argument is left alone. */
  float[] prepare(float[] vector);

  /** Whether {@code other}, of the same field, would {@link #prepare} a vector in the same way. */
  boolean preparesLike(Quantizer other);

  /** Chooses a center for some prepared vectors, and stores it as that of {@code cell}. */
  void placeCenter(List<float[]> vectors, MemorySegment centers, int cell);

  /** Codes prepared vectors about the center of {@code cell}, from the start of {@code codes}. */
  void encode(
      List<float[]> vectors,
      NoiseShaper shaper,
      MemorySegment centers,
      int cell,
      MemorySegment codes);

  /**
   * A scorer over a segment's codes.
   *
   * @param varianceFactor what the variance of the codes' own errors is multiplied by
   * @param doubt a tail is read if its head's estimate is within this many errors of the threshold
   */
  Probe newProbe(float[] prepared, Codes codes, float varianceFactor, float doubt);

  /** The size of a center's short code, or zero if the vectors' codes cannot bear its error. */
  int centerCodeBytes();

  /** Makes those codes, or returns null if there are none. */
  @Nullable CenterCodes encodeCenters(MemorySegment centers, MemorySegment heads, int[] cellStarts);

  /** Under {@code DOT}, about the length of the vector in a slot. */
  float length(MemorySegment heads, int slot);
}
