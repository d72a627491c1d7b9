package dev.winnow.loadgen.bench.data;

import java.util.Random;
import java.util.stream.IntStream;

/**
 * Multiplies vectors by a fixed matrix with orthonormal rows. That keeps every distance and inner
 * product, and so every neighbour, while the vectors grow to the size of a larger model's.
 */
final class Widening {
  /** Kept indexes hold vectors widened with this seed: changing it makes them wrong. */
  private static final long SEED = 1024;

  /** Vectors that share one pass over the matrix, which is too large for the nearer caches. */
  private static final int BLOCK = 8;

  private final float[][] matrix;
  private final int to;

  Widening(int from, int to) {
    this.to = to;
    matrix = new float[from][to];
    Random random = new Random(SEED);
    double[][] rows = new double[from][];
    for (int i = 0; i < from; i++) {
      double[] row = new double[to];
      for (int d = 0; d < to; d++) {
        row[d] = random.nextGaussian();
      }
      for (int earlier = 0; earlier < i; earlier++) {
        double overlap = dot(row, rows[earlier]);
        for (int d = 0; d < to; d++) {
          row[d] -= overlap * rows[earlier][d];
        }
      }
      double length = Math.sqrt(dot(row, row));
      for (int d = 0; d < to; d++) {
        row[d] /= length;
        matrix[i][d] = (float) row[d];
      }
      rows[i] = row;
    }
  }

  float[][] apply(float[][] vectors) {
    float[][] wide = new float[vectors.length][to];
    IntStream.range(0, Math.ceilDiv(vectors.length, BLOCK))
        .parallel()
        .forEach(
            block -> {
              int end = Math.min(vectors.length, (block + 1) * BLOCK);
              for (int i = 0; i < matrix.length; i++) {
                for (int v = block * BLOCK; v < end; v++) {
                  addScaled(wide[v], matrix[i], vectors[v][i]);
                }
              }
            });
    return wide;
  }

  private static void addScaled(float[] sum, float[] row, float scale) {
    for (int d = 0; d < sum.length; d++) {
      sum[d] += scale * row[d];
    }
  }

  private static double dot(double[] a, double[] b) {
    double sum = 0;
    for (int d = 0; d < a.length; d++) {
      sum += a[d] * b[d];
    }
    return sum;
  }
}
