package dev.winnow.jvector;

import dev.winnow.rerank.Metric;
import io.github.jbellis.jvector.disk.BufferedRandomAccessWriter;
import io.github.jbellis.jvector.disk.RandomAccessReader;
import io.github.jbellis.jvector.quantization.BQVectors;
import io.github.jbellis.jvector.quantization.BinaryQuantization;
import io.github.jbellis.jvector.quantization.ImmutableBQVectors;
import io.github.jbellis.jvector.vector.VectorUtil;
import io.github.jbellis.jvector.vector.types.VectorFloat;
import java.io.IOException;
import java.util.List;

/**
 * JVector on binary codes. A code holds each dimension's sign, which says little about data that is
 * off centre, so the mean is subtracted first, as the other engines do.
 */
public final class BinaryKind extends JVectorKind {
  @Override
  public String name() {
    return "jvector";
  }

  @Override
  void writeCodes(BufferedRandomAccessWriter out, List<VectorFloat<?>> vectors, Metric metric)
      throws IOException {
    VectorFloat<?> mean = VectorUtil.sum(vectors);
    VectorUtil.scale(mean, 1f / vectors.size());
    BinaryQuantization quantizer = new BinaryQuantization(mean.length());
    long[][] codes =
        vectors.stream().map(v -> quantizer.encode(VectorUtil.sub(v, mean))).toArray(long[][]::new);
    JVectorIndex.TYPES.writeFloatVector(out, mean);
    new ImmutableBQVectors(quantizer, codes).write(out);
  }

  @Override
  Codes readCodes(RandomAccessReader in, int dimensions) throws IOException {
    VectorFloat<?> mean = JVectorIndex.TYPES.readFloatVector(in, dimensions);
    BQVectors codes = BQVectors.load(in, in.getPosition());
    return (query, similarity) ->
        codes.precomputedScoreFunctionFor(VectorUtil.sub(query, mean), similarity);
  }
}
