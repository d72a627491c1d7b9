package dev.winnow.rerank;

import java.util.Random;

/** Seeded test vectors, and the float64 truth about them. */
public final class Vectors {
  private Vectors() {}

  /** Like embeddings: near a subspace of few dimensions, and off the origin. */
  public static float[][] embeddings(int count, int dimensions, long seed) {
    Random random = new Random(seed);
    float[][] basis = gaussian(Math.min(dimensions, 12) + 1, dimensions, seed + 1);
    float[][] vectors = new float[count][dimensions];
    for (float[] vector : vectors) {
      for (int b = 0; b < basis.length; b++) {
        float weight = b == 0 ? 1 : (float) random.nextGaussian();
        for (int i = 0; i < dimensions; i++) {
          vector[i] += weight * basis[b][i];
        }
      }
    }
    return vectors;
  }

  /** Value number n has a variance of 1/n, about as an embedding's principal components do. */
  public static float[][] uneven(int count, int dimensions, long seed) {
    float[][] vectors = gaussian(count, dimensions, seed);
    for (float[] vector : vectors) {
      for (int i = 0; i < dimensions; i++) {
        vector[i] /= (float) Math.sqrt(i + 1);
      }
    }
    return vectors;
  }

  public static float[][] gaussian(int count, int dimensions, long seed) {
    Random random = new Random(seed);
    float[][] vectors = new float[count][dimensions];
    for (float[] vector : vectors) {
      for (int i = 0; i < dimensions; i++) {
        vector[i] = (float) random.nextGaussian();
      }
    }
    return vectors;
  }

  public static double dot(float[] a, float[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += (double) a[i] * b[i];
    }
    return sum;
  }

  public static double score(Metric metric, float[] query, float[] vector) {
    if (metric == Metric.EUCLIDEAN) {
      double sum = 0;
      for (int i = 0; i < query.length; i++) {
        double difference = (double) query[i] - vector[i];
        sum += difference * difference;
      }
      return -Math.sqrt(sum);
    }
    double dot = dot(query, vector);
    return metric == Metric.DOT ? dot : dot / Math.sqrt(dot(query, query) * dot(vector, vector));
  }
}
