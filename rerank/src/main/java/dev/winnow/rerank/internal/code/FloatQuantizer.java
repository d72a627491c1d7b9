package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.simd.Simd;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.apache.lucene.store.DataOutput;
import org.jspecify.annotations.Nullable;

/**
 * For very short vectors: the code is the vector, so it needs no center and errs by rounding only.
 */
record FloatQuantizer(Metric metric, int dimensions) implements Quantizer {
  /** Scores that tie exactly may differ by this share as estimates, and must all be read. */
  private static final float ROUNDING = 3e-7f;

  @Override
  public void write(DataOutput out) throws IOException {
    out.writeByte((byte) bits());
  }

  @Override
  public int bits() {
    return Float.SIZE;
  }

  @Override
  public int codeBytes() {
    return dimensions * Float.BYTES;
  }

  @Override
  public int centerBytes() {
    return 0;
  }

  @Override
  public float[] prepare(float[] vector) {
    return Floats.bounded(metric, vector);
  }

  @Override
  public boolean preparesLike(Quantizer other) {
    return other instanceof FloatQuantizer;
  }

  @Override
  public void placeCenter(List<float[]> vectors, MemorySegment centers, int cell) {}

  @Override
  public void encode(
      List<float[]> vectors,
      NoiseShaper shaper,
      MemorySegment centers,
      int cell,
      MemorySegment codes) {
    for (int i = 0; i < vectors.size(); i++) {
      MemorySegment.copy(vectors.get(i), 0, codes, Simd.FLOAT, (long) i * codeBytes(), dimensions);
    }
  }

  @Override
  public Probe newProbe(float[] query, Codes codes, float varianceFactor, float doubt) {
    MemorySegment floats = codes.heads();
    double queryLength = Floats.length(query);
    return (out, count, _) -> {
      for (int i = 0; i < count; i++) {
        long first = (long) out.slots[i] * dimensions;
        double sum = 0;
        double squares = 0;
        for (int d = 0; d < dimensions; d++) {
          double x = floats.getAtIndex(Simd.FLOAT, first + d);
          sum += metric == Metric.DOT ? x * query[d] : -0.5 * (x - query[d]) * (x - query[d]);
          squares += x * x;
        }
        double perfectScore = metric == Metric.DOT ? queryLength * Math.sqrt(squares) : 0;
        out.scores[i] = (float) sum;
        out.errors[i] = ROUNDING * (metric == Metric.COSINE ? 1 : (float) Math.abs(sum));
        out.guessErrors[i] = 0;
        out.spreads[i] = (float) (perfectScore - sum);
      }
    };
  }

  @Override
  public int centerCodeBytes() {
    return 0;
  }

  @Override
  public @Nullable CenterCodes encodeCenters(
      MemorySegment centers, MemorySegment heads, int[] cellStarts) {
    return null;
  }

  @Override
  public float length(MemorySegment heads, int slot) {
    return (float)
        Floats.length(heads.asSlice((long) slot * codeBytes(), codeBytes()).toArray(Simd.FLOAT));
  }
}
