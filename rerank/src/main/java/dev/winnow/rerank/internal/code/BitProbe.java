package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Estimates scores from the codes of a {@link BitQuantizer}, and says how wrong each may be. A
 * score is the product of the {@link RoundedQuery} and the code, plus the {@link CellTerms}.
 */
final class BitProbe implements Probe {
  private final RoundedQuery query;
  private final CellTerms cells;
  private final boolean dot;
  private final float spreadPerError;

  /** Times a code's scale, the product of the query's length and the rounded vector's. */
  private final float lengthsPerScale;

  BitProbe(
      BitQuantizer quantizer,
      float[] prepared,
      MemorySegment codes,
      int firstEntry,
      MemorySegment centers,
      @Nullable CenterCodes centerCodes,
      float varianceFactor) {
    float[] centered = prepared.clone();
    Floats.add(centered, -1, quantizer.anchor());
    float distortion = Grid.distortion(quantizer.bits()) * varianceFactor;
    this.query = new RoundedQuery(quantizer, centered, codes, centerCodes);
    this.cells = new CellTerms(quantizer, query, centered, centers, firstEntry, distortion);
    this.dot = quantizer.metric() == Metric.DOT;
    int dimensions = prepared.length;
    this.spreadPerError = (float) Math.sqrt(dimensions / distortion);
    this.lengthsPerScale =
        query.length * (float) Math.sqrt(dimensions) * Grid.typicalLevel(quantizer.bits());
  }

  @Override
  public void estimate(Estimates batch, int count, float threshold) {
    query.layer(0).read(batch, count);
    cells.meet(batch, count, threshold);
    score(batch, count);
    if (cells.measureDoubtful(batch, count, threshold)) {
      score(batch, count);
    }
    for (int layer = 1; layer < query.layers(); layer++) {
      refine(layer, batch, count);
    }
    spread(batch, count);
  }

  /** Under {@code DOT} a center is only a direction. */
  @Override
  public boolean scoreCenters(Estimates batch) {
    if (dot) {
      return false;
    }
    cells.measureAll(batch);
    return true;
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
}
