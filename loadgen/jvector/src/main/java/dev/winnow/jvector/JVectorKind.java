package dev.winnow.jvector;

import dev.winnow.loadgen.bench.IndexKind;
import dev.winnow.loadgen.bench.IndexSpec;
import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.rerank.Metric;
import io.github.jbellis.jvector.disk.BufferedRandomAccessWriter;
import io.github.jbellis.jvector.disk.RandomAccessReader;
import io.github.jbellis.jvector.graph.GraphIndexBuilder;
import io.github.jbellis.jvector.graph.ImmutableGraphIndex;
import io.github.jbellis.jvector.graph.ListRandomAccessVectorValues;
import io.github.jbellis.jvector.graph.RandomAccessVectorValues;
import io.github.jbellis.jvector.graph.disk.OnDiskGraphIndexWriter;
import io.github.jbellis.jvector.graph.disk.feature.Feature;
import io.github.jbellis.jvector.graph.disk.feature.FeatureId;
import io.github.jbellis.jvector.graph.disk.feature.InlineVectors;
import io.github.jbellis.jvector.graph.disk.feature.SeparatedVectors;
import io.github.jbellis.jvector.graph.similarity.BuildScoreProvider;
import io.github.jbellis.jvector.graph.similarity.ScoreFunction;
import io.github.jbellis.jvector.quantization.BQVectors;
import io.github.jbellis.jvector.quantization.BinaryQuantization;
import io.github.jbellis.jvector.quantization.ImmutableBQVectors;
import io.github.jbellis.jvector.quantization.PQVectors;
import io.github.jbellis.jvector.quantization.ProductQuantization;
import io.github.jbellis.jvector.vector.VectorSimilarityFunction;
import io.github.jbellis.jvector.vector.VectorUtil;
import io.github.jbellis.jvector.vector.types.VectorFloat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;

/**
 * JVector with codes in the heap and full vectors on disk. The graph is built on the full vectors
 * and stored apart from them, so that walking it never waits for the disk.
 */
public abstract sealed class JVectorKind implements IndexKind {
  static final String GRAPH_FILE = "graph";
  static final String CODES_FILE = "codes";

  // The degree and beam of the other engines' bottom layer; the rest is what JVector recommends.
  private static final int DEGREE = 32;
  private static final int BEAM = 100;
  private static final float OVERFLOW = 1.2f;
  private static final float ALPHA = 1.2f;

  /** An index's codes, in the heap. */
  interface Codes {
    /** Estimates how near each node is to {@code query}. */
    ScoreFunction.ApproximateScoreFunction scores(
        VectorFloat<?> query, VectorSimilarityFunction similarity);
  }

  abstract void writeCodes(
      BufferedRandomAccessWriter out, List<VectorFloat<?>> vectors, Metric metric)
      throws IOException;

  abstract Codes readCodes(RandomAccessReader in, int dimensions) throws IOException;

  /** JVector has one graph and no segments, and its codes here have one bit a dimension. */
  @Override
  public IndexSpec nearest(IndexSpec wanted) {
    return new IndexSpec(wanted.metric(), 1, 1);
  }

  @Override
  @SuppressWarnings("deprecation") // Its successor cannot ask for the hierarchy and the refining.
  public void build(Path directory, float[][] vectors, IndexSpec spec, int threads)
      throws IOException {
    int dimensions = vectors[0].length;
    List<VectorFloat<?>> prepared = new ArrayList<>();
    for (float[] vector : vectors) {
      prepared.add(prepare(vector, spec.metric()));
    }
    RandomAccessVectorValues values = new ListRandomAccessVectorValues(prepared, dimensions);
    BuildScoreProvider scores =
        BuildScoreProvider.randomAccessScoreProvider(values, similarity(spec.metric()));
    try (ForkJoinPool pool = new ForkJoinPool(threads);
        GraphIndexBuilder builder =
            new GraphIndexBuilder(
                scores, dimensions, DEGREE, BEAM, OVERFLOW, ALPHA, true, true, pool, pool)) {
      ImmutableGraphIndex graph = builder.build(values);
      try (OnDiskGraphIndexWriter writer =
          new OnDiskGraphIndexWriter.Builder(graph, directory.resolve(GRAPH_FILE))
              .with(new SeparatedVectors(dimensions, 0))
              .build()) {
        writer.write(
            Feature.singleStateFactory(
                FeatureId.SEPARATED_VECTORS, node -> new InlineVectors.State(prepared.get(node))));
      }
    }
    try (BufferedRandomAccessWriter out =
        new BufferedRandomAccessWriter(directory.resolve(CODES_FILE))) {
      writeCodes(out, prepared, spec.metric());
    }
  }

  @Override
  public OpenIndex open(Path directory, IndexSpec spec, Executor executor) throws IOException {
    return new JVectorIndex(this, directory, spec.metric());
  }

  /** The fastest cosine is the dot product of unit vectors. */
  static VectorFloat<?> prepare(float[] vector, Metric metric) {
    VectorFloat<?> copy = JVectorIndex.TYPES.createFloatVector(vector.clone());
    if (metric == Metric.COSINE) {
      VectorUtil.l2normalize(copy);
    }
    return copy;
  }

  static VectorSimilarityFunction similarity(Metric metric) {
    return metric == Metric.EUCLIDEAN
        ? VectorSimilarityFunction.EUCLIDEAN
        : VectorSimilarityFunction.DOT_PRODUCT;
  }

  /**
   * JVector on binary codes. A code holds each dimension's sign, which says little about data that
   * is off centre, so the mean is subtracted first, as the other engines do.
   */
  public static final class Binary extends JVectorKind {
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
          vectors.stream()
              .map(v -> quantizer.encode(VectorUtil.sub(v, mean)))
              .toArray(long[][]::new);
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

  /**
   * JVector on product quantization. Each eight dimensions become one of 256 centroids, so a code
   * is as large as a binary one.
   */
  public static final class Product extends JVectorKind {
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
}
