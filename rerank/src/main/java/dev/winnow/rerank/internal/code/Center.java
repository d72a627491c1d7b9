package dev.winnow.rerank.internal.code;

import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.util.VectorUtil;

/**
 * Finds a point for codes to be taken relative to. An estimate errs in proportion to the distances
 * from that point, and one huge vector would drag a mean away from all the others. So a vector that
 * is further out than most pulls no harder than they do.
 */
public final class Center {
  private static final int ITERATIONS = 2;
  private static final int START_SAMPLE = 9;

  private Center() {}

  /** The center of some bounded vectors, of which there is at least one. */
  public static float[] of(List<float[]> vectors) {
    float[] center = mostCentral(vectors).clone();
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
      float[] distances = distances(center, vectors);
      float typical = median(distances);
      if (typical == 0) {
        break;
      }
      // Differences are summed, not vectors, which keeps the digits of a tight, distant cluster.
      float[] pull = new float[center.length];
      float weights = 0;
      for (int row = 0; row < distances.length; row++) {
        float weight = Math.min(1, typical / distances[row]);
        float[] vector = vectors.get(row);
        for (int i = 0; i < pull.length; i++) {
          pull[i] += weight * (vector[i] - center[i]);
        }
        weights += weight;
      }
      Floats.add(center, 1 / weights, pull);
    }
    return center;
  }

  private static float[] mostCentral(List<float[]> vectors) {
    int count = Math.min(START_SAMPLE, vectors.size());
    List<float[]> sample =
        IntStream.range(0, count).mapToObj(i -> vectors.get(i * vectors.size() / count)).toList();
    return Collections.min(sample, Comparator.comparingDouble(v -> median(distances(v, sample))));
  }

  private static float[] distances(float[] from, List<float[]> vectors) {
    float[] distances = new float[vectors.size()];
    for (int i = 0; i < distances.length; i++) {
      distances[i] = (float) Math.sqrt(VectorUtil.squareDistance(from, vectors.get(i)));
    }
    return distances;
  }

  private static float median(float[] values) {
    float[] sorted = values.clone();
    Arrays.sort(sorted);
    return sorted[sorted.length / 2];
  }
}
