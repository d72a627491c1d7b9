package dev.winnow.indexing.search;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.util.Accountable;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.RamUsageEstimator;
import org.apache.lucene.util.VectorUtil;
import org.jspecify.annotations.Nullable;

/**
 * Puts a query's vector scores on a scale that means the same for every model, metric and query: 0
 * for the average record, and 1 for a perfect match.
 *
 * <p>The average comes from a sample of each segment. It covers the caller's scope alone, so that a
 * score tells one tenant nothing of the others' vectors.
 */
final class Nearness {
  /** The mean of this many scores errs by a sixteenth of their spread. */
  private static final int SAMPLE = 256;

  /** A segment's vectors in brief: their number, mean, and mean squared distance from that. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Moments(int count, double[] mean, double variance) implements Accountable {
    @Override
    public long ramBytesUsed() {
      return RamUsageEstimator.sizeOf(mean);
    }
  }

  /** A record below the average is hardly less related, but it must still rank lower. */
  private static final double SLOPE_BELOW_AVERAGE = 0.1;

  private final Metric metric;
  private final double[] mean;
  private final double variance;

  /** One unrelated record is added to a mean, or else a collection's only one could not be near. */
  private final double dilution;

  Nearness(ReadContext read, PrefetchMode mode) throws IOException {
    DocFilter scope = read.scope();
    List<Moments> segments = new ArrayList<>();
    for (LeafReaderContext leaf : read.reader().leaves()) {
      segments.add(read.ofScope(leaf, Moments.class, () -> moments(read, leaf, scope, mode)));
    }
    segments.removeIf(segment -> segment.count() == 0);
    double count = segments.stream().mapToLong(Moments::count).sum();
    metric = read.settings().metric();
    dilution = count / (count + 1);
    mean = new double[read.settings().dimensions()];
    for (Moments segment : segments) {
      for (int i = 0; i < mean.length; i++) {
        mean[i] += segment.count() / count * segment.mean()[i];
      }
    }
    double spread = 0;
    for (Moments segment : segments) {
      double apart = sum(i -> square(segment.mean()[i] - mean[i]));
      spread += segment.count() / count * (segment.variance() + apart);
    }
    variance = spread;
  }

  /** From a query's score under the collection's metric to its nearness. */
  DoubleUnaryOperator to(float[] query) {
    double product = dilution * sum(i -> query[i] * mean[i]);
    double length = Math.sqrt(sum(i -> square(query[i])));
    DoubleUnaryOperator straight =
        switch (metric) {
          case COSINE -> between(product / length, 1);
          case DOT -> between(product, length * Math.sqrt(variance + sum(i -> square(mean[i]))));
          case EUCLIDEAN -> {
            // Squared, the distance of two vectors of length one is as near as their cosine.
            double average = variance + sum(i -> square(query[i] - mean[i]));
            yield score -> average == 0 ? 1 : 1 - square(score) / average;
          }
        };
    return straight.andThen(near -> near < 0 ? SLOPE_BELOW_AVERAGE * near : near);
  }

  /** From the cosine of two records to their nearness. */
  DoubleUnaryOperator ofCosines() {
    double shared = sum(i -> square(mean[i]));
    return between(shared == 0 ? 0 : dilution * shared / (shared + variance), 1);
  }

  /** The straight scale from the average score to the perfect one. */
  static DoubleUnaryOperator between(double average, double perfect) {
    // Any closer, and the rounding of a score would be all that the scale shows.
    double range = Math.max(perfect - average, 1e-5 * perfect);
    return score -> range > 0 ? (score - average) / range : 0;
  }

  private double sum(IntToDoubleFunction ofDimension) {
    double sum = 0;
    for (int i = 0; i < mean.length; i++) {
      sum += ofDimension.applyAsDouble(i);
    }
    return sum;
  }

  private static double square(double value) {
    return value * value;
  }

  private static Moments moments(
      ReadContext read, LeafReaderContext leaf, @Nullable DocFilter scope, PrefetchMode mode)
      throws IOException {
    int count = count(leaf, scope);
    float[][] sample = read.vectors(sample(leaf, scope, SAMPLE), mode);
    double[] mean = new double[count == 0 ? 0 : read.settings().dimensions()];
    for (float[] vector : sample) {
      if (read.settings().metric() == Metric.COSINE) {
        VectorUtil.l2normalize(vector, false);
      }
      for (int i = 0; i < mean.length; i++) {
        mean[i] += (double) vector[i] / sample.length;
      }
    }
    double variance = 0;
    for (float[] vector : sample) {
      for (int i = 0; i < mean.length; i++) {
        variance += square(vector[i] - mean[i]) / sample.length;
      }
    }
    return new Moments(count, mean, variance);
  }

  static int count(LeafReaderContext leaf, @Nullable DocFilter scope) throws IOException {
    return scope == null ? leaf.reader().maxDoc() : scope.matches(leaf).cardinality();
  }

  /**
   * Up to {@code size} of a segment's documents in a scope, always the same. Each is drawn from a
   * stretch of its own, since even steps could fall in with a pattern in the records' order.
   */
  static int[] sample(LeafReaderContext leaf, @Nullable DocFilter scope, int size)
      throws IOException {
    FixedBitSet matches = scope == null ? null : scope.matches(leaf);
    int count = count(leaf, scope);
    int[] docs = new int[Math.min(count, size)];
    SplittableRandom random = new SplittableRandom(count);
    for (int i = 0, doc = -1, passed = 0; i < docs.length; i++) {
      long from = (long) i * count / docs.length;
      int place = (int) random.nextLong(from, (i + 1L) * count / docs.length);
      for (; matches != null && passed <= place; passed++) {
        doc = matches.nextSetBit(doc + 1);
      }
      docs[i] = leaf.docBase + (matches == null ? place : doc);
    }
    return docs;
  }
}
