package dev.winnow.indexing.search;

import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import org.apache.lucene.util.VectorUtil;

/**
 * Maximal marginal relevance: takes the best hit, then again and again the one for which {@code (1
 * - diversity) * relevance - diversity * likeness} is highest, where likeness is to the nearest hit
 * already taken.
 *
 * <p>The two terms need one scale. In a search by vector alone both are scores under the metric. A
 * score from words or tokens has another, so there relevance is its share of the best, and likeness
 * a cosine. Where scores are fused, that is stretched to a {@link Nearness} as they are.
 */
final class Diversity {
  private Diversity() {}

  /** Up to {@code k + offset} of a pool, in the order taken and with their own scores. */
  static Ranking pick(ReadContext read, SearchSpec request, Ranking pool) throws IOException {
    boolean byShare = request.text() != null || request.tokens() != null;
    Metric metric = byShare ? Metric.COSINE : read.settings().metric();
    read.reserve((long) pool.size() * read.settings().vectorBytes());
    float[][] vectors = read.vectors(pool.docs(), request.prefetch());
    if (metric == Metric.COSINE) {
      Arrays.stream(vectors).forEach(vector -> VectorUtil.l2normalize(vector, false));
    }
    DoubleUnaryOperator stretch =
        request.isFusedByScore()
            ? new Nearness(read, request.prefetch()).ofCosines()
            : DoubleUnaryOperator.identity();
    List<Ranking.Entry> entries = pool.entries();
    float[] likeness = new float[pool.size()];
    Arrays.fill(likeness, Float.NEGATIVE_INFINITY);
    boolean[] taken = new boolean[pool.size()];
    List<Ranking.Entry> picked = new ArrayList<>();

    int next = 0;
    while (picked.size() < Math.min(request.pageEnd(), pool.size())) {
      read.yieldOrAbort();
      float[] latest = vectors[next];
      picked.add(entries.get(next));
      taken[next] = true;
      double scale = byShare ? Math.max(Math.abs(entries.getFirst().score()), Float.MIN_NORMAL) : 1;
      double highest = Double.NEGATIVE_INFINITY;
      for (int i = 0; i < vectors.length; i++) {
        if (!taken[i]) {
          likeness[i] = Math.max(likeness[i], likeness(metric, latest, vectors[i]));
          double relevance = entries.get(i).score() / scale;
          double worth =
              (1 - request.diversity()) * relevance
                  - request.diversity() * stretch.applyAsDouble(likeness[i]);
          if (worth > highest) {
            highest = worth;
            next = i;
          }
        }
      }
    }
    return new Ranking(picked);
  }

  private static float likeness(Metric metric, float[] a, float[] b) {
    return metric == Metric.EUCLIDEAN
        ? (float) -Math.sqrt(VectorUtil.squareDistance(a, b))
        : VectorUtil.dotProduct(a, b);
  }
}
