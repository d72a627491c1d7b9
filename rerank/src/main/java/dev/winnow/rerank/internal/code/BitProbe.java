package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.simd.Signs;
import java.lang.foreign.MemorySegment;
import org.apache.lucene.util.ArrayUtil;
import org.jspecify.annotations.Nullable;

/**
 * Estimates scores from the codes of a {@link BitQuantizer}, and says how wrong each may be.
 *
 * <p>A score has a term for the code and one for its cell's center. The second is worked out when
 * the search first meets the cell, from {@link CenterCodes} where those are exact enough.
 *
 * <p>The query is rounded about the anchor, so its own rounding error does not shrink near a cell's
 * center as the codes' does. In a tight cluster it would swamp the estimate. For such cells the
 * rounding error is itself rounded, as a further <em>layer</em> of four bits, and scored too.
 */
final class BitProbe implements Probe {
  /** Four layers leave an error as small as that of the stored centers. */
  private static final int MAX_LAYERS = 4;

  /** A layer is added while the query's error exceeds this share of its distance from a center. */
  private static final float TOLERATED_QUERY_ERROR = 1 / 3f;

  /** A center's error of this share of a code's own adds 6% to the error of the estimate. */
  private static final float TOLERATED_CENTER_ERROR = 0.35f;

  /** The variance of a cosine that is taken from n pairs of signs is at most this over n. */
  private static final float SIGN_VARIANCE = (float) (Math.PI * Math.PI / 4 - 1);

  // The floats that are kept for each cell that has been met.
  private static final int BASE = 0;
  private static final int OFFSET_WEIGHT = 1;
  private static final int ERROR_PER_SCALE = 2;
  private static final int LAYERS = 3;
  private static final int TERMS = 4;

  private final BitQuantizer quantizer;
  private final MemorySegment codes;
  private final MemorySegment centers;
  private final boolean dot;
  private final Grid grid;
  private final BitScorer[] layers = new BitScorer[MAX_LAYERS];
  private final @Nullable BitScorer centerScorer;
  private final Signs signs;

  /** The query less the anchor, or under {@code DOT} its direction. */
  private final float[] point;

  /** What the layers so far leave of the query. */
  private final float[] rest;

  /** The length of that rest after each layer. */
  private final float[] queryErrors = new float[MAX_LAYERS];

  private final float length;
  private final float distortion;
  private final float typicalLevel;
  private final float spreadPerError;

  /** Under {@code DOT} scores also differ along a center, which adds nothing to the errors. */
  private final float dotSpreadPerScale;

  /** For each cell, where its floats start in {@link #terms}, or zero if it has not been met. */
  private final int[] places;

  private float[] terms;
  private int termsEnd = TERMS;
  private int layerCount;

  BitProbe(
      BitQuantizer quantizer,
      float[] query,
      MemorySegment codes,
      MemorySegment centers,
      @Nullable CenterCodes centerCodes) {
    this.quantizer = quantizer;
    this.codes = codes;
    this.centers = centers;
    this.dot = quantizer.metric() == Metric.DOT;
    this.grid = new Grid(query.length);
    this.distortion = Grid.distortion(quantizer.bits());
    this.typicalLevel = Grid.typicalLevel(quantizer.bits());
    this.spreadPerError = (float) Math.sqrt(query.length / distortion);
    this.places = new int[(int) (centers.byteSize() / quantizer.centerBytes())];
    this.terms = new float[TERMS * Math.min(places.length + 1, 512)];
    this.rest = query.clone();
    Floats.add(rest, -1, quantizer.anchor());
    this.point = dot ? Floats.unit(query) : rest.clone();
    addLayer();
    this.centerScorer = centerCodes == null ? null : centerCodes.scorer(grid);
    this.signs = grid.signs();
    this.length = (float) Math.sqrt(grid.squares());
    this.dotSpreadPerScale = length * (float) Math.sqrt(query.length) * typicalLevel;
  }

  private void addLayer() {
    grid.roundQuery(rest);
    grid.subtractFrom(rest);
    queryErrors[layerCount] = (float) Math.sqrt(Floats.dot(rest, rest));
    layers[layerCount] =
        new BitScorer(codes, quantizer.codeBytes(), quantizer.bits(), quantizer.words());
    layers[layerCount++].aim(grid);
  }

  @Override
  public void estimate(Estimates batch, int count) {
    layers[0].load(batch.slots, count, batch);
    meetCells(batch, count);
    layers[0].compare(batch, count);
    score(batch, count);
    for (int layer = 1; layer < layerCount; layer++) {
      refine(layer, batch, count);
    }
    spread(batch, count);
  }

  /** Two vectors differ in about the share of their signs that their angle is of 180°. */
  @Override
  public void estimateRoughly(Estimates batch, int count) {
    layers[0].compareSigns(signs, batch, count);
    meetCells(batch, count);
    scoreCenters(batch, count);
    int dimensions = point.length;
    float radiansPerSign = (float) Math.PI / dimensions;
    float lengths = length * typicalLevel * (float) Math.sqrt(dimensions * (1 - distortion));
    float signError = lengths * (float) Math.sqrt(SIGN_VARIANCE / dimensions);
    float[] scores = batch.scores;
    float[] errors = batch.errors;
    for (int i = 0; i < count; i++) {
      scores[i] += batch.scales[i] * lengths * cosine(batch.distances[i] * radiansPerSign);
      float error = batch.scales[i] * signError;
      errors[i] = Math.max(error, errors[i]) + 0.3f * Math.min(error, errors[i]);
    }
  }

  /** Within 0.005 from 0 to π. The compiler cannot vectorize a loop that calls {@link Math#cos}. */
  private static float cosine(float angle) {
    float x = (float) (Math.PI / 2) - angle;
    return x * (1 - x * x * (1 / 6f - x * x * (1 / 120f)));
  }

  /** Only this loop looks anything up, so the compiler can vectorize those that follow it. */
  private void scoreCenters(Estimates batch, int count) {
    float[] terms = this.terms;
    for (int i = 0; i < count; i++) {
      int at = places[batch.cells[i]];
      batch.scores[i] = batch.offsets[i] * terms[at + OFFSET_WEIGHT] + terms[at + BASE];
      batch.errors[i] = batch.scales[i] * terms[at + ERROR_PER_SCALE];
    }
  }

  private void score(Estimates batch, int count) {
    scoreCenters(batch, count);
    float[] scores = batch.scores;
    BitScorer first = layers[0];
    for (int i = 0; i < count; i++) {
      scores[i] += first.product(batch, i);
    }
  }

  /** Scores around a code differ by no more than its distance from the query allows. */
  private void spread(Estimates batch, int count) {
    float[] spreads = batch.spreads;
    if (dot) {
      for (int i = 0; i < count; i++) {
        spreads[i] = batch.scales[i] * dotSpreadPerScale;
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      spreads[i] = Math.min(Math.abs(batch.scores[i]), batch.errors[i] * spreadPerError);
    }
  }

  /** Adds a layer's part to the scores of the codes whose cells need it. */
  private void refine(int layer, Estimates batch, int count) {
    boolean compared = false;
    for (int i = 0; i < count; i++) {
      if (terms[places[batch.cells[i]] + LAYERS] > layer) {
        if (!compared) {
          layers[layer].compare(batch, count);
          compared = true;
        }
        batch.scores[i] += layers[layer].product(batch, i);
      }
    }
  }

  /** Works out the terms of the cells that are new, all at once so that their misses overlap. */
  private void meetCells(Estimates batch, int count) {
    int[] firstCodes = batch.firstOfCell;
    int fresh = 0;
    for (int i = 0; i < count; i++) {
      int cell = batch.cells[i];
      if (places[cell] == 0) {
        places[cell] = termsEnd + TERMS * fresh;
        firstCodes[fresh++] = i;
      }
    }
    if (fresh > 0) {
      termsEnd += TERMS * fresh;
      terms = ArrayUtil.grow(terms, termsEnd);
      measureCenters(batch, firstCodes, fresh);
    }
  }

  private void measureCenters(Estimates batch, int[] firstCodes, int fresh) {
    Estimates rough = batch.forCenters();
    for (int j = 0; j < fresh; j++) {
      rough.slots[j] = batch.cells[firstCodes[j]];
    }
    if (centerScorer != null) {
      centerScorer.load(rough.slots, fresh, rough);
      centerScorer.compare(rough, fresh);
    }
    for (int j = 0; j < fresh; j++) {
      float squares =
          centerScorer == null ? -1 : roughSquares(centerScorer, rough, j, batch, firstCodes[j]);
      int cell = rough.slots[j];
      setTerms(
          places[cell], squares >= 0 ? squares : quantizer.squaredDistance(point, centers, cell));
    }
  }

  /**
   * The squared distance to the {@code j}th center by its code, or -1 if that errs too much beside
   * the error of code {@code i}, which is in its cell.
   */
  private float roughSquares(BitScorer scorer, Estimates rough, int j, Estimates batch, int i) {
    float product = scorer.product(rough, j);
    float squares =
        dot ? 2 - 2 * product / length : length * length - 2 * product + rough.offsets[j];
    float centerError =
        CenterCodes.error(rough.scales[j], length, queryErrors[0])
            * (dot ? Math.abs(batch.offsets[i]) : 1);
    float across = dot ? length * length * sineSquared(squares) : squares;
    float codeError = batch.scales[i] * typicalLevel * (float) Math.sqrt(distortion * across);
    return centerError < TOLERATED_CENTER_ERROR * codeError ? squares : -1;
  }

  /** Under {@code DOT} both points have length one, so their distance gives the angle. */
  private static float sineSquared(float squares) {
    return Math.max(0, squares * (1 - squares / 4));
  }

  /** {@code squares} is the squared distance from {@link #point} to the cell's center. */
  private void setTerms(int at, float squares) {
    float across = dot ? length * length * sineSquared(squares) : squares;
    float tolerated = TOLERATED_QUERY_ERROR * (float) Math.sqrt(across);
    int needed = 1;
    while (queryErrors[needed - 1] > tolerated && needed < MAX_LAYERS) {
      if (layerCount == needed++) {
        addLayer();
      }
    }
    float queryError = queryErrors[needed - 1];
    terms[at + BASE] = dot ? 0 : -squares / 2;
    terms[at + OFFSET_WEIGHT] = dot ? length * (1 - squares / 2) : 1;
    terms[at + ERROR_PER_SCALE] =
        typicalLevel * (float) Math.sqrt(distortion * across + queryError * queryError);
    terms[at + LAYERS] = needed;
  }
}
