package dev.winnow.rerank.internal.code;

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
  private final Codes codes;
  private final BitScorer[] layers = new BitScorer[MAX_LAYERS];
  private final float[] errors = new float[MAX_LAYERS];

  // What the layers so far leave of the query, and its squared length.
  private final float[] rest;
  private float squares;

  /** The last layer. The next overwrites it, so a scorer keeps a copy of its own. */
  private final float[] rounded;

  private int count;

  /**
   * @param centered the query less the anchor
   */
  RoundedQuery(BitQuantizer quantizer, float[] centered, Codes codes) {
    this.quantizer = quantizer;
    this.codes = codes;
    this.rounded = new float[centered.length];
    this.rest = centered.clone();
    this.squares = Floats.dot(centered, centered);
    this.length = (float) Math.sqrt(squares);
    float scale = addLayer();
    CenterCodes centerCodes = codes.centerCodes();
    this.centerScorer = centerCodes == null ? null : centerCodes.scorer(rounded, scale);
  }

  /**
   * Rounds on a grid that reaches the largest value. What is left over is then small in every
   * dimension, so that rounding it in turn removes most of it.
   *
   * @return the scale that makes the layer unbiased, as a {@link Grid}'s does
   */
  private float addLayer() {
    boolean isZero = squares < Grid.MIN_SQUARES;
    float stepsPerUnit = isZero ? 0 : quantizer.packing().maxQueryValue / Floats.largest(rest);
    for (int i = 0; i < rest.length; i++) {
      rounded[i] = (rest[i] * stepsPerUnit + NO_FRACTION) - NO_FRACTION;
    }
    float scale = isZero ? 0 : squares / Floats.dot(rounded, rest);
    Floats.add(rest, -scale, rounded);
    squares = Floats.dot(rest, rest);
    errors[count] = (float) Math.sqrt(squares);
    layers[count++] = quantizer.scorer(codes, rounded, scale);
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
