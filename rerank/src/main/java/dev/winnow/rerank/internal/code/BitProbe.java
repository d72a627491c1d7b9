package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.BitUtil;

/**
 * Estimates scores from the codes of a {@link BitQuantizer}, and says how wrong each may be.
 *
 * <p>The query is rounded about the anchor, so its own rounding error does not shrink near a cell's
 * center as the codes' does. In a tight cluster it would swamp the estimate. For such cells the
 * rounding error is itself rounded, as a further <em>layer</em> of four bits, and scored too.
 */
final class BitProbe implements Probe {
  /** Four layers leave an error as small as that of the stored centers. */
  private static final int MAX_LAYERS = 4;

  /** A layer is added while the query's error exceeds this share of its distance from a center. */
  private static final float TOLERATED_ERROR = 1 / 3f;

  /** More cells than one search is likely to meet. */
  private static final int MAX_CACHED_CELLS = 2048;

  // What is cached of a cell: the four floats from 4 * (cell % capacity) on.
  private static final int BASE = 0;
  private static final int OFFSET_WEIGHT = 1;
  private static final int ERROR_PER_SCALE = 2;
  private static final int LAYERS = 3;

  private final BitQuantizer quantizer;
  private final MemorySegment codes;
  private final MemorySegment centers;
  private final boolean dot;
  private final Grid grid;
  private final BitScorer[] layers = new BitScorer[MAX_LAYERS];

  /** The query less the anchor, or under {@code DOT} its direction. */
  private final float[] point;

  /** What the layers so far leave of the query. */
  private final float[] rest;

  /** The length of that rest after each layer. */
  private final float[] queryErrors = new float[MAX_LAYERS];

  private final float length;
  private final float spreadPerError;

  /** Under {@code DOT} scores also differ along a center, which adds nothing to the errors. */
  private final float dotSpreadPerScale;

  /** One more than the cell that each place holds, so that zero means none. */
  private final int[] cachedCells;

  private final float[] cache;
  private int layerCount;
  private int[] layersNeeded = new int[0];

  BitProbe(BitQuantizer quantizer, float[] query, MemorySegment codes, MemorySegment centers) {
    this.quantizer = quantizer;
    this.codes = codes;
    this.centers = centers;
    this.dot = quantizer.metric() == Metric.DOT;
    this.grid = new Grid(query.length);
    this.spreadPerError = (float) Math.sqrt(query.length / Grid.distortion(quantizer.bits()));
    long cells = centers.byteSize() / quantizer.centerBytes();
    this.cachedCells =
        new int[BitUtil.nextHighestPowerOfTwo(Math.clamp(cells, 1, MAX_CACHED_CELLS))];
    this.cache = new float[4 * cachedCells.length];

    this.rest = query.clone();
    Floats.add(rest, -1, quantizer.anchor());
    this.point = dot ? Floats.unit(query) : rest.clone();
    addLayer();
    this.length = (float) Math.sqrt(grid.squares());
    this.dotSpreadPerScale =
        (float) (Floats.length(query) * Math.sqrt(query.length))
            * Grid.typicalLevel(quantizer.bits());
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
  public void estimate(int[] slots, int count, Estimates out) {
    float[] scores = out.scores();
    float[] errors = out.errors();
    float[] spreads = out.spreads();
    BitScorer first = layers[0];
    first.multiply(slots, count, scores);

    long codeBytes = quantizer.codeBytes();
    long cellOffset = quantizer.cellOffset();
    layersNeeded = ArrayUtil.growNoCopy(layersNeeded, count);
    for (int i = 0; i < count; i++) {
      int cell = codes.get(Simd.INT, slots[i] * codeBytes + cellOffset);
      int place = cell & (cachedCells.length - 1);
      if (cachedCells[place] != cell + 1) {
        meet(cell);
      }
      int at = 4 * place;
      scores[i] += first.offset(i) * cache[at + OFFSET_WEIGHT] + cache[at + BASE];
      errors[i] = first.scale(i) * cache[at + ERROR_PER_SCALE];
      layersNeeded[i] = (int) cache[at + LAYERS];
    }
    for (int layer = 1; layer < layerCount; layer++) {
      refine(layer, slots, count, scores);
    }
    for (int i = 0; i < count; i++) {
      // Scores around a code differ by no more than its distance from the query allows.
      float spread = errors[i] * spreadPerError;
      float limit = Math.abs(scores[i]);
      spreads[i] = dot ? first.scale(i) * dotSpreadPerScale : spread < limit ? spread : limit;
    }
  }

  /** Adds a layer's part to the scores of the codes whose cells need it. */
  private void refine(int layer, int[] slots, int count, float[] scores) {
    int[] needy = new int[count];
    int needing = 0;
    for (int i = 0; i < count; i++) {
      needy[needing] = slots[i];
      needing += layersNeeded[i] > layer ? 1 : 0;
    }
    float[] products = new float[needing];
    layers[layer].multiply(needy, needing, products);
    for (int i = 0, next = 0; next < needing; i++) {
      if (layersNeeded[i] > layer) {
        scores[i] += products[next++];
      }
    }
  }

  private void meet(int cell) {
    float squares = quantizer.squaredDistance(point, centers, cell);
    if (dot) {
      // Both points have length one, so their distance gives the cosine and the sine.
      float sineSquared = Math.max(0, squares * (1 - squares / 4));
      cache(cell, 0, length * (1 - squares / 2), length * length * sineSquared);
    } else {
      cache(cell, -squares / 2, 1, squares);
    }
  }

  /** {@code squares} is the squared distance from the query to the cell's center. */
  private void cache(int cell, float base, float offsetWeight, float squares) {
    float tolerated = TOLERATED_ERROR * (float) Math.sqrt(squares);
    int needed = 1;
    while (queryErrors[needed - 1] > tolerated && needed < MAX_LAYERS) {
      if (layerCount == needed++) {
        addLayer();
      }
    }
    float queryError = queryErrors[needed - 1];
    int bits = quantizer.bits();
    double variance = Grid.distortion(bits) * squares + queryError * queryError;
    int place = cell & (cachedCells.length - 1);
    cachedCells[place] = cell + 1;
    cache[4 * place + BASE] = base;
    cache[4 * place + OFFSET_WEIGHT] = offsetWeight;
    cache[4 * place + ERROR_PER_SCALE] = Grid.typicalLevel(bits) * (float) Math.sqrt(variance);
    cache[4 * place + LAYERS] = needed;
  }
}
