package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.simd.WalkLoops;
import org.jspecify.annotations.Nullable;

/**
 * Estimates scores from the codes of a {@link BitQuantizer}, and says how wrong each may be. A
 * score is the product of the {@link RoundedQuery} and the code, plus the {@link CellTerms}.
 */
final class BitProbe implements Probe {
  private final RoundedQuery query;
  private final CellTerms cells;
  private final boolean dot;
  private final int bits;
  private final float[] centered;
  private final float spreadPerError;

  /** Times a code's scale, the product of the query's length and the rounded vector's. */
  private final float lengthsPerScale;

  /** Times a code's scale, how far under the threshold its head may be and its tail be read. */
  private final float doubtPerScale;

  /** Times a code's scale, the error of a whole code in a cell about the anchor. */
  private final float codeError;

  BitProbe(
      BitQuantizer quantizer, float[] prepared, Codes codes, float varianceFactor, float doubt) {
    this.bits = quantizer.bits();
    this.centered = prepared.clone();
    Floats.add(centered, -1, quantizer.anchor());
    float distortion = Grid.distortion(quantizer.bits()) * varianceFactor;
    this.query = new RoundedQuery(quantizer, centered, codes);
    this.cells = new CellTerms(quantizer, query, centered, codes, distortion);
    this.dot = quantizer.metric() == Metric.DOT;
    int dimensions = prepared.length;
    float level = Grid.typicalLevel(quantizer.bits());
    this.spreadPerError = (float) Math.sqrt(dimensions / distortion);
    this.lengthsPerScale = query.length * (float) Math.sqrt(dimensions) * level;
    this.codeError = level * query.length * (float) Math.sqrt(distortion);
    this.doubtPerScale =
        query.layer(0) instanceof SplitScorer split
            ? doubt
                * (float)
                    Math.sqrt(
                        (double) split.roughError * split.roughError
                            + (double) codeError * codeError)
            : 0;
  }

  @Override
  public void estimate(Estimates batch, int count, float threshold) {
    query.layer(0).readHeads(batch, count);
    cells.meet(batch, count, threshold);
    cells.score(batch, count);
    if (query.layer(0) instanceof SplitScorer split) {
      float least = hasTightCell(batch, count) ? Float.NEGATIVE_INFINITY : threshold;
      split.readTails(
          batch,
          WalkLoops.reaching(
              batch.scores,
              batch.scales,
              doubtPerScale,
              batch.guessErrors,
              CellTerms.CENTER_DOUBT,
              count,
              least,
              batch.places));
    }
    if (cells.measureDoubtful(batch, count, threshold)) {
      cells.score(batch, count);
    }
    for (int layer = 1; layer < query.layers(); layer++) {
      refine(layer, batch, count);
    }
    spread(batch, count);
  }

  private boolean hasTightCell(Estimates batch, int count) {
    for (int i = 0; i < count && query.layers() > 1; i++) {
      if (cells.isTight(query.layer(0).cell(batch.starts[i]))) {
        return true;
      }
    }
    return false;
  }

  @Override
  public float @Nullable [] scoreCenters(Estimates scratch) {
    if (dot) {
      return null;
    }
    cells.measureAll(scratch);
    return cells.bases();
  }

  @Override
  public @Nullable Screen screen(Estimates scratch) {
    cells.measureAll(scratch);
    return query.layer(0) instanceof SplitScorer split
        ? new Screen(split.codes, bits, centered, codeError, cells)
        : null;
  }

  /** Adds a layer's part to the scores of the codes whose cells need it. */
  private void refine(int layer, Estimates batch, int count) {
    Estimates needy = batch.second();
    int size = 0;
    for (int i = 0; i < count; i++) {
      batch.places[size] = i;
      needy.slots[size] = batch.slots[i];
      size += cells.needsLayer(query.layer(0).cell(batch.starts[i]), layer) ? 1 : 0;
    }
    query.layer(layer).read(needy, size);
    for (int j = 0; j < size; j++) {
      int i = batch.places[j];
      batch.scores[i] += needy.products[j] * batch.scales[i];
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
