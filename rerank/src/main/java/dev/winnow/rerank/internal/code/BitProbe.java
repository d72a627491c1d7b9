package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Estimates scores from the codes of a {@link BitQuantizer}, and says how wrong each may be. A
 * score is the product of the {@link RoundedQuery} and the code, plus the {@link CellTerms}.
 */
final class BitProbe implements Probe {
  /** A cosine that is taken from n pairs of signs has a variance of at most this over n. */
  private static final float SIGN_VARIANCE = (float) (Math.PI * Math.PI / 4 - 1);

  private final RoundedQuery query;
  private final CellTerms cells;
  private final boolean dot;
  private final int dimensions;
  private final float spreadPerError;

  /** Times a code's scale, the product of the query's length and the rounded vector's. */
  private final float lengthsPerScale;

  /** A vector's length as a share of its code's, which is stretched to make estimates unbiased. */
  private final float unrounded;

  BitProbe(
      BitQuantizer quantizer,
      float[] prepared,
      MemorySegment codes,
      int firstEntry,
      MemorySegment centers,
      @Nullable CenterCodes centerCodes) {
    float[] centered = prepared.clone();
    Floats.add(centered, -1, quantizer.anchor());
    float distortion = Grid.distortion(quantizer.bits());
    this.query = new RoundedQuery(quantizer, centered, codes, centerCodes);
    this.cells = new CellTerms(quantizer, query, centered, centers, firstEntry);
    this.dot = quantizer.metric() == Metric.DOT;
    this.dimensions = prepared.length;
    this.spreadPerError = (float) Math.sqrt(dimensions / distortion);
    this.lengthsPerScale =
        query.length * (float) Math.sqrt(dimensions) * Grid.typicalLevel(quantizer.bits());
    this.unrounded = (float) Math.sqrt(1 - distortion);
  }

  @Override
  public void estimate(Estimates batch, int count, float threshold) {
    query.layer(0).load(batch.slots, count, batch);
    cells.meet(batch, count, /* mayGuess= */ threshold > Float.NEGATIVE_INFINITY);
    query.layer(0).compare(batch, count);
    score(batch, count);
    if (cells.measureDoubtful(batch, count, threshold)) {
      score(batch, count);
    }
    for (int layer = 1; layer < query.layers(); layer++) {
      refine(layer, batch, count);
    }
    spread(batch, count);
  }

  private void score(Estimates batch, int count) {
    cells.score(batch, count);
    float[] scores = batch.scores;
    BitScorer first = query.layer(0);
    for (int i = 0; i < count; i++) {
      scores[i] += first.product(batch, i);
    }
  }

  /** Adds a layer's part to the scores of the codes whose cells need it. */
  private void refine(int layer, Estimates batch, int count) {
    boolean compared = false;
    for (int i = 0; i < count; i++) {
      if (cells.needsLayer(batch.cells[i], layer)) {
        if (!compared) {
          query.layer(layer).compare(batch, count);
          compared = true;
        }
        batch.scores[i] += query.layer(layer).product(batch, i);
      }
    }
  }

  /**
   * Scores around a code differ by no more than its distance from the query allows. Under {@code
   * DOT} they also differ along the center, which adds nothing to the errors.
   */
  private void spread(Estimates batch, int count) {
    float[] spreads = batch.spreads;
    if (dot) {
      for (int i = 0; i < count; i++) {
        spreads[i] = batch.scales[i] * lengthsPerScale;
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      spreads[i] = Math.min(Math.abs(batch.scores[i]), batch.errors[i] * spreadPerError);
    }
  }

  /** Two vectors differ in about that share of their signs which their angle is of 180°. */
  @Override
  public void estimateRoughly(Estimates batch, int count) {
    query.layer(0).compareSigns(query.signs, batch, count);
    // A guess would widen the error of every code in its cell, and fewer would be ruled out.
    cells.meet(batch, count, /* mayGuess= */ false);
    cells.score(batch, count);
    float radiansPerSign = (float) Math.PI / dimensions;
    float lengths = lengthsPerScale * unrounded;
    float signError = lengths * (float) Math.sqrt(SIGN_VARIANCE / dimensions);
    float[] scores = batch.scores;
    float[] errors = batch.errors;
    for (int i = 0; i < count; i++) {
      scores[i] += batch.scales[i] * lengths * cosine(batch.distances[i] * radiansPerSign);
      errors[i] = hypot(batch.scales[i] * signError, hypot(errors[i], batch.guessErrors[i]));
    }
    Arrays.fill(batch.guessErrors, 0, count, 0);
  }

  // The compiler cannot vectorize a loop that calls Math's own versions of these two.

  /** Within 0.005 from 0 to π. */
  private static float cosine(float angle) {
    float x = (float) (Math.PI / 2) - angle;
    return x * (1 - x * x * (1 / 6f - x * x * (1 / 120f)));
  }

  /** Up to 9% too large. It squares nothing, since the squares of errors may underflow. */
  private static float hypot(float a, float b) {
    return Math.max(a, b) + 0.42f * Math.min(a, b);
  }
}
