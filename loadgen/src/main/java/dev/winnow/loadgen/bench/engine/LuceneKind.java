package dev.winnow.loadgen.bench.engine;

import dev.winnow.loadgen.bench.IndexKind;
import dev.winnow.loadgen.bench.IndexSpec;
import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executor;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104HnswScalarQuantizedVectorsFormat;
import org.apache.lucene.codecs.lucene99.Lucene99HnswVectorsFormat;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.util.VectorUtil;
import org.apache.lucene.util.quantization.QuantizedByteVectorValues.ScalarEncoding;

/** Stock Lucene: quantized HNSW, with its default graph. */
final class LuceneKind implements IndexKind {
  static final String NAME = "lucene";
  static final String PREFETCHING = "lucene-prefetch";

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public List<String> engines() {
    return List.of(NAME, PREFETCHING);
  }

  @Override
  public void build(Path directory, float[][] vectors, IndexSpec spec, int threads)
      throws IOException {
    ScalarEncoding encoding =
        switch (spec.bits()) {
          case 1 -> ScalarEncoding.SINGLE_BIT_QUERY_NIBBLE;
          case 2 -> ScalarEncoding.DIBIT_QUERY_NIBBLE;
          default -> ScalarEncoding.PACKED_NIBBLE;
        };
    KnnVectorsFormat format =
        new Lucene104HnswScalarQuantizedVectorsFormat(
            encoding,
            Lucene99HnswVectorsFormat.DEFAULT_MAX_CONN,
            Lucene99HnswVectorsFormat.DEFAULT_BEAM_WIDTH,
            threads,
            null) {
          @Override
          public int getMaxDimensions(String field) {
            return Integer.MAX_VALUE;
          }
        };
    VectorSimilarityFunction similarity =
        switch (spec.metric()) {
          case COSINE -> VectorSimilarityFunction.DOT_PRODUCT;
          case DOT -> VectorSimilarityFunction.MAXIMUM_INNER_PRODUCT;
          case EUCLIDEAN -> VectorSimilarityFunction.EUCLIDEAN;
        };
    new SegmentBuilder(format, similarity, threads)
        .build(
            directory,
            row -> prepare(vectors[row], spec.metric()),
            vectors.length,
            spec.segments());
  }

  @Override
  public OpenIndex open(Path directory, IndexSpec spec, Executor executor) throws IOException {
    return new LuceneIndex(directory, spec.metric(), executor);
  }

  /** Lucene's fastest cosine, and the one it recommends, is the dot product of unit vectors. */
  static float[] prepare(float[] vector, Metric metric) {
    return metric == Metric.COSINE ? VectorUtil.l2normalize(vector.clone()) : vector;
  }
}
