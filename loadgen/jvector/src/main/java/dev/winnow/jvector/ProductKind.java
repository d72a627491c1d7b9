package dev.winnow.jvector;

import dev.winnow.rerank.Metric;
import io.github.jbellis.jvector.disk.BufferedRandomAccessWriter;
import io.github.jbellis.jvector.disk.RandomAccessReader;
import io.github.jbellis.jvector.graph.ListRandomAccessVectorValues;
import io.github.jbellis.jvector.graph.RandomAccessVectorValues;
import io.github.jbellis.jvector.quantization.PQVectors;
import io.github.jbellis.jvector.quantization.ProductQuantization;
import io.github.jbellis.jvector.vector.types.VectorFloat;
import java.io.IOException;
import java.util.List;

/**
 * JVector on product quantization. Each eight dimensions become one of 256 centroids, so a code is
 * as large as a binary one.
 */
public final class ProductKind extends JVectorKind {
  private static final int CENTROIDS = 256;

  @Override
  public String name() {
    return "jvector-pq";
  }

  @Override
  void writeCodes(BufferedRandomAccessWriter out, List<VectorFloat<?>> vectors, Metric metric)
      throws IOException {
    int dimensions = vectors.getFirst().length();
    RandomAccessVectorValues values = new ListRandomAccessVectorValues(vectors, dimensions);
    // JVector advises centering for Euclidean distance only.
    ProductQuantization.compute(
            values,
            Math.ceilDiv(dimensions, Byte.SIZE),
            Math.min(CENTROIDS, vectors.size()),
            metric == Metric.EUCLIDEAN)
        .encodeAll(values)
        .write(out);
  }

  @Override
  Codes readCodes(RandomAccessReader in, int dimensions) throws IOException {
    return PQVectors.load(in)::precomputedScoreFunctionFor;
  }
}
