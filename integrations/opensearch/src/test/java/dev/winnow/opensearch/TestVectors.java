package dev.winnow.opensearch;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;

/** Test vectors, their spellings in JSON, and a brute-force oracle. */
final class TestVectors {
  private static final int TOPICS = 20;
  private static final int DIRECTIONS = 24;

  private TestVectors() {}

  /**
   * Seeded vectors that, like embeddings, gather in topics and vary mostly along a few directions.
   * Every seed draws from the same topics and directions.
   */
  static float[][] generate(int count, int dimensions, long seed) {
    Random shared = new Random(0);
    double[][] topics = gaussians(TOPICS, DIRECTIONS, shared);
    double[][] basis = gaussians(dimensions, DIRECTIONS, shared);
    Random own = new Random(seed);
    double[][] offsets = gaussians(count, DIRECTIONS, own);
    float[][] vectors = new float[count][dimensions];
    for (int row = 0; row < count; row++) {
      for (int i = 0; i < dimensions; i++) {
        double value = own.nextGaussian();
        for (int d = 0; d < DIRECTIONS; d++) {
          value += basis[i][d] * (topics[row % TOPICS][d] + offsets[row][d]);
        }
        vectors[row][i] = (float) value;
      }
    }
    return vectors;
  }

  private static double[][] gaussians(int rows, int columns, Random random) {
    double[][] values = new double[rows][columns];
    for (double[] row : values) {
      Arrays.setAll(row, _ -> random.nextGaussian());
    }
    return values;
  }

  static String array(float[] vector) {
    return Arrays.toString(vector);
  }

  static String base64(float[] vector) {
    ByteBuffer bytes = ByteBuffer.allocate(vector.length * Float.BYTES);
    bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(vector);
    return "'" + Base64.getEncoder().encodeToString(bytes.array()) + "'";
  }

  /** The numbers of all rows, nearest by cosine first. */
  static int[] rank(float[][] rows, float[] query) {
    double[] cosines = Arrays.stream(rows).mapToDouble(row -> cosine(query, row)).toArray();
    return IntStream.range(0, rows.length)
        .boxed()
        .sorted(Comparator.comparingDouble(row -> -cosines[row]))
        .mapToInt(Integer::intValue)
        .toArray();
  }

  static double cosine(float[] a, float[] b) {
    return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
  }

  private static double dot(float[] a, float[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += (double) a[i] * b[i];
    }
    return sum;
  }
}
