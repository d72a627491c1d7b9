package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.simd.FloatSums;
import java.io.IOException;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.VectorScorer;

/**
 * Scores full vectors against one query. It scores the very copy of each that was verified, so a
 * damaged vector never gets a score. For one thread.
 */
public final class ExactScorer {
  /** Float sums smaller than this may have lost terms to underflow. */
  private static final double TINY = 1e-30;

  private final VectorSimilarityFunction similarity;
  private final Metric metric;
  private final float[] query;
  private final double querySquares;
  private final FloatSums sums;
  private final byte[][] group;

  public ExactScorer(VectorSimilarityFunction similarity, float[] query) {
    this.similarity = similarity;
    this.metric = Metric.of(similarity);
    this.group = new byte[FloatSums.GROUP][query.length * Float.BYTES];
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
      for (int i = 0; i < members; i++) {
        originals.readAsBytes(slots[first + i], group[i]);
      }
      sums.compute(group);
      for (int i = 0; i < members; i++) {
        scores[first + i] = score(i);
      }
    }
  }

  /** This scorer as Lucene's queries take one, on the docs that {@code docs} moves to. */
  public VectorScorer over(Originals originals, DocIdSetIterator docs) {
    int[] slot = new int[1];
    float[] score = new float[1];
    return new VectorScorer() {
      @Override
      public float score() throws IOException {
        slot[0] = originals.slot(docs.docID());
        originals.expectFault();
        ExactScorer.this.score(originals, slot, 0, 1, score);
        return Metric.toLuceneScore(similarity, score[0]);
      }

      @Override
      public DocIdSetIterator iterator() {
        return docs;
      }
    };
  }

  private float score(int member) {
    double sum = sums.sum(member);
    if (!isSound(Math.abs(sum)) || (metric == Metric.COSINE && !isSound(sums.squares(member)))) {
      return metric.score(query, StoredValues.decode(group[member], new float[query.length]));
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
