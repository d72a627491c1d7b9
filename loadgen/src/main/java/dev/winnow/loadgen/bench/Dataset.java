package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.BenchOptions.require;

import dev.winnow.rerank.Metric;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Random;
import java.util.zip.CRC32C;
import org.apache.lucene.util.VectorUtil;
import org.jspecify.annotations.Nullable;

/**
 * The vectors of a run. Nobody changes the arrays that it hands out.
 *
 * <p>Widening multiplies them by a fixed matrix with orthonormal rows. That keeps every distance
 * and inner product, and so every neighbour, while they grow to the size of a larger model's.
 */
final class Dataset {
  /** Kept indexes hold vectors widened with this seed: changing it makes them wrong. */
  private static final long SEED = 1024;

  // As read. They have the same neighbours as the widened ones, and are cheaper to compare.
  final float[][] sourceVectors;
  final float[][] sourceQueries;

  final float[][] queries;
  final Metric metric;
  private final float @Nullable [][] widening;

  Dataset(float[][] base, float[][] queries, Metric metric, @Nullable Integer widen) {
    int from = base.length == 0 ? 0 : base[0].length;
    int to = widen == null ? from : widen;
    check("--base", base, from, metric);
    check("--queries", queries, from, metric);
    require(to >= from, "--widen " + to + " is less than the vectors' " + from + " dimensions");
    sourceVectors = base;
    sourceQueries = queries;
    widening = to == from ? null : orthonormalRows(from, to);
    this.metric = metric;
    this.queries = widen(queries);
  }

  private static void check(String option, float[][] vectors, int dimensions, Metric metric) {
    require(vectors.length > 0, option + " holds no vectors");
    for (int row = 0; row < vectors.length; row++) {
      try {
        int own = vectors[row].length;
        require(own == dimensions, own + " dimensions, but the base vectors have " + dimensions);
        metric.check(vectors[row]);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            option + ", vector " + (row + 1) + ": " + e.getMessage(), e);
      }
    }
  }

  /** Names the indexed vectors by their content, wherever and in whatever format they are kept. */
  String name() {
    String metricName = metric.name().toLowerCase(Locale.ROOT);
    return size() + "x" + dimensions() + "-" + metricName + "-" + checksum(sourceVectors);
  }

  String queriesChecksum() {
    return checksum(sourceQueries);
  }

  int size() {
    return sourceVectors.length;
  }

  int dimensions() {
    return queries[0].length;
  }

  /** The vectors to index. Widening them takes seconds, so only a build asks. */
  float[][] vectors() {
    return widen(sourceVectors);
  }

  private float[][] widen(float[][] vectors) {
    float[][] matrix = widening;
    return matrix == null
        ? vectors
        : Arrays.stream(vectors).parallel().map(v -> multiply(v, matrix)).toArray(float[][]::new);
  }

  private static float[] multiply(float[] vector, float[][] matrix) {
    float[] product = new float[matrix[0].length];
    for (int i = 0; i < vector.length; i++) {
      addScaled(product, matrix[i], vector[i]);
    }
    return product;
  }

  /** Gram-Schmidt on random rows. */
  private static float[][] orthonormalRows(int count, int length) {
    Random random = new Random(SEED);
    float[][] rows = new float[count][length];
    for (int i = 0; i < count; i++) {
      for (int d = 0; d < length; d++) {
        rows[i][d] = (float) random.nextGaussian();
      }
      for (int earlier = 0; earlier < i; earlier++) {
        addScaled(rows[i], rows[earlier], -VectorUtil.dotProduct(rows[i], rows[earlier]));
      }
      VectorUtil.l2normalize(rows[i]);
    }
    return rows;
  }

  private static void addScaled(float[] sum, float[] row, float scale) {
    for (int d = 0; d < sum.length; d++) {
      sum[d] += scale * row[d];
    }
  }

  private static String checksum(float[][] vectors) {
    CRC32C crc = new CRC32C();
    ByteBuffer bytes =
        ByteBuffer.allocate(vectors[0].length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (float[] vector : vectors) {
      bytes.asFloatBuffer().put(vector);
      crc.update(bytes.array());
    }
    return HexFormat.of().toHexDigits((int) crc.getValue());
  }
}
