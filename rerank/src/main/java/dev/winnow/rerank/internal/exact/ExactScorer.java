package dev.winnow.rerank.internal.exact;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.simd.FloatSums;
import dev.winnow.rerank.internal.simd.Simd;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Scores original vectors against one query, straight from their mapping. For one thread. */
public final class ExactScorer {
  /** Float sums smaller than this may have lost terms to underflow. */
  private static final double TINY = 1e-30;

  private final Metric metric;
  private final float[] query;
  private final double querySquares;
  private final FloatSums sums;
  private final MemorySegment[] group = new MemorySegment[FloatSums.GROUP];

  public ExactScorer(Metric metric, float[] query) {
    this.metric = metric;
    this.query = query;
    this.sums = new FloatSums(query, metric == Metric.EUCLIDEAN);
    double squares = 0;
    for (float value : query) {
      squares += (double) value * value;
    }
    this.querySquares = squares;
  }

  /** Scores {@code slots[from..to)} into {@code scores[from..to)}. */
  public void score(Originals originals, int[] slots, int from, int to, float[] scores)
      throws IOException {
    for (int first = from; first < to; first += group.length) {
      int members = Math.min(group.length, to - first);
      for (int i = 0; i < group.length; i++) {
        group[i] = i < members ? originals.floats(slots[first + i], i) : group[0];
      }
      sums.compute(group);
      for (int i = 0; i < members; i++) {
        scores[first + i] = score(i);
      }
    }
  }

  private float score(int member) {
    double sum = sums.sum(member);
    if (!isSound(Math.abs(sum)) || (metric == Metric.COSINE && !isSound(sums.squares(member)))) {
      return metric.score(query, group[member].toArray(Simd.FLOAT));
    }
    return (float)
        switch (metric) {
          case COSINE -> Math.clamp(sum / Math.sqrt(querySquares * sums.squares(member)), -1, 1);
          case DOT -> sum;
          case EUCLIDEAN -> -Math.sqrt(sum);
        };
  }

  private static boolean isSound(double sum) {
    return sum > TINY && sum < Double.POSITIVE_INFINITY;
  }
}
