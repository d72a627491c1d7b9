package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Rough estimates from the heads of {@linkplain SplitScorer split codes}, by which a scan drops
 * most of them. For one thread.
 *
 * <p>The query is rounded to -1, 0 or 1, so a head takes six bit counts, and one loop goes from the
 * code to its score. That takes under half the time of a head's usual estimate, and errs up to a
 * third more. It repays only where most codes are far under the threshold, which is so in a scan
 * but not in a walk.
 */
final class SignScreen {
  /** Every head has at least this many words of signs. */
  private static final int WORDS = 6;

  private static final int DIMENSIONS = WORDS * Long.SIZE;

  // Where the parts of a head start.
  private static final int SCALE = SplitScorer.HEAD_BYTES - BitQuantizer.FACTOR_BYTES;
  private static final int OFFSET = SCALE + Float.BYTES;
  private static final int CELL = OFFSET + Float.BYTES;
  private static final int SIGNS = SCALE - WORDS * Long.BYTES;

  /** Rounding a normal variable to zero below this many deviations distorts it least. */
  private static final float ZERO_BELOW = 0.61f;

  private final MemorySegment heads;
  private final float[] bases;
  private final float[] offsetWeights;

  // The rounded query: a bit for each value that is positive, and for each that is not zero.
  private final long[] signs = new long[WORDS];
  private final long[] counted = new long[WORDS];

  private final int bestProduct;

  /** Scales a product with the rounded query up to an unbiased estimate of the whole product. */
  private final float weight;

  private final float errorPerScale;

  /**
   * @param query the query less the anchor
   * @param codeError times a code's scale, the error of the whole code
   * @param cells all of them measured
   */
  SignScreen(MemorySegment heads, int bits, float[] query, float codeError, CellTerms cells) {
    this.heads = heads;
    this.bases = cells.bases();
    this.offsetWeights = cells.offsetWeights();
    for (int cell = 0; cell < bases.length; cell++) {
      if (cells.isTight(cell)) {
        bases[cell] = Float.POSITIVE_INFINITY; // so that all of its codes pass
      }
    }
    float squares = Floats.dot(query, query);
    float least = ZERO_BELOW * (float) Math.sqrt(squares / query.length);
    float magnitudes = 0;
    int count = 0;
    for (int i = 0; i < DIMENSIONS; i++) {
      float value = query[query.length - DIMENSIONS + i];
      // Neither test can be predicted, so both go by a sign bit.
      int counts = Float.floatToRawIntBits(least - Math.abs(value)) >>> 31;
      signs[i / Long.SIZE] |= (long) (~Float.floatToRawIntBits(value) >>> 31) << i;
      counted[i / Long.SIZE] |= (long) counts << i;
      magnitudes += counts * Math.abs(value);
      count += counts;
    }
    bestProduct = count;
    weight = count == 0 ? 0 : Grid.levelPerSign(bits) * squares / magnitudes;
    float variance = SplitScorer.roughVariance(bits, squares, weight, count, magnitudes);
    errorPerScale = (float) Math.hypot(Math.sqrt(variance), codeError);
  }

  /** See {@link Probe#screen}. */
  void estimate(Estimates batch, int count) {
    batch.touched =
        CacheLines.touch(heads, SplitScorer.HEAD_BYTES, batch.slots, count, batch.starts);
    Arrays.fill(batch.guessErrors, 0, count, 0);
    long[] starts = batch.starts;
    float[] scores = batch.scores;
    float[] errors = batch.errors;
    for (int i = 0; i < count; i++) {
      long at = starts[i];
      // Written out, because as a loop the compiler makes it take twice as long.
      int differing =
          Long.bitCount((heads.get(Simd.LONG, at + SIGNS) ^ signs[0]) & counted[0])
              + Long.bitCount((heads.get(Simd.LONG, at + SIGNS + 8) ^ signs[1]) & counted[1])
              + Long.bitCount((heads.get(Simd.LONG, at + SIGNS + 16) ^ signs[2]) & counted[2])
              + Long.bitCount((heads.get(Simd.LONG, at + SIGNS + 24) ^ signs[3]) & counted[3])
              + Long.bitCount((heads.get(Simd.LONG, at + SIGNS + 32) ^ signs[4]) & counted[4])
              + Long.bitCount((heads.get(Simd.LONG, at + SIGNS + 40) ^ signs[5]) & counted[5]);
      float scale = heads.get(Simd.FLOAT, at + SCALE);
      int cell = heads.get(Simd.INT, at + CELL);
      float rest = heads.get(Simd.FLOAT, at + OFFSET) * offsetWeights[cell] + bases[cell];
      scores[i] = (bestProduct - 2 * differing) * weight * scale + rest;
      errors[i] = scale * errorPerScale;
    }
  }
}
