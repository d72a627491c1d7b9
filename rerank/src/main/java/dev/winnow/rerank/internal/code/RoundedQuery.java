package dev.winnow.rerank.internal.code;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A query as small whole numbers, aimed at one segment's codes. For one thread.
 *
 * <p>It is rounded about the anchor, so its own rounding error does not shrink near a cell's center
 * as the codes' does. In a tight cluster it would swamp the estimate. For such cells the rounding
 * error is itself rounded, as a further <em>layer</em>, and scored too.
 */
final class RoundedQuery {
  /** Four layers leave an error under that of the stored centers. */
  private static final int MAX_LAYERS = 4;

  /** Floats about this large have no fraction, so adding it and taking it away again rounds. */
  private static final float NO_FRACTION = 0x1.8p23f;

  /** The length of the query less the anchor. */
  final float length;

  /** The first layer, aimed at the centers' codes if there are any. */
  final @Nullable BitScorer centerScorer;

  private final BitQuantizer quantizer;
  private final MemorySegment codes;
  private final BitScorer[] layers = new BitScorer[MAX_LAYERS];
  private final float[] errors = new float[MAX_LAYERS];

  /** What the layers so far leave of the query. */
  private final float[] rest;

  /** The last layer. The next overwrites it, so a scorer keeps a copy of its own. */
  private final float[] rounded;

  private int count;

  /**
   * @param centered the query less the anchor
   */
  RoundedQuery(
      BitQuantizer quantizer,
      float[] centered,
      MemorySegment codes,
      @Nullable CenterCodes centerCodes) {
    this.quantizer = quantizer;
    this.codes = codes;
    this.length = (float) Math.sqrt(Floats.dot(centered, centered));
    this.rounded = new float[centered.length];
    this.rest = centered.clone();
    float scale = addLayer();
    this.centerScorer = centerCodes == null ? null : centerCodes.scorer(rounded, scale);
  }

  /**
   * Rounds on a grid that reaches the largest value. What is left over is then small in every
   * dimension, so that rounding it in turn removes most of it.
   *
   * @return the scale that makes the layer unbiased, as a {@link Grid}'s does
   */
  private float addLayer() {
    Packing packing = quantizer.packing();
    float squares = Floats.dot(rest, rest);
    boolean isZero = squares < Grid.MIN_SQUARES;
    float stepsPerUnit = isZero ? 0 : packing.maxQueryValue / Floats.largest(rest);
    for (int i = 0; i < rest.length; i++) {
      rounded[i] = (rest[i] * stepsPerUnit + NO_FRACTION) - NO_FRACTION;
    }
    float scale = isZero ? 0 : squares / Floats.dot(rounded, rest);
    Floats.add(rest, -scale, rounded);
    errors[count] = (float) Math.sqrt(Floats.dot(rest, rest));
    layers[count++] =
        new BitScorer(codes, quantizer.codeBytes(), quantizer.bits(), packing, rounded, scale);
    return scale;
  }

  /** How many layers leave no more than this error, or the most there can be. It makes them. */
  int layersFor(float error) {
    int needed = 1;
    while (errors[needed - 1] > error && needed < MAX_LAYERS) {
      if (count == needed++) {
        addLayer();
      }
    }
    return needed;
  }

  /** How many layers have been made. */
  int layers() {
    return count;
  }

  BitScorer layer(int number) {
    return layers[number];
  }

  /** The length of what so many layers leave of the query. */
  float errorAfter(int layers) {
    return errors[layers - 1];
  }
}
