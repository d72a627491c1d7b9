package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.WalkLoops;
import java.lang.foreign.MemorySegment;

/**
 * Rough estimates from the heads of {@linkplain SplitScorer split codes}, by which a scan drops
 * most of them. For one thread.
 *
 * <p>The query is rounded to -1, 0 or 1, so a head takes one bit count for each of its words. That
 * takes about a third of the time of a head's usual estimate, and errs up to a third more. It
 * repays only where most codes are far under the threshold, which is so in a scan but not in a
 * walk.
 */
public final class Screen {
  /**
   * A head's words: six of signs, one of signs and the scale, and one of the offset and the cell.
   */
  private static final int WORDS = CacheLines.LINE_WORDS;

  /** So many heads fit the processor's fastest cache. */
  private static final int AT_ONCE = 64;

  /** Under a filter the heads are scattered, and this many are fetched ahead together. */
  private static final int TOUCHED_AT_ONCE = 4 * AT_ONCE;

  /** Rounding a normal variable to zero below this many deviations distorts it least. */
  private static final float ZERO_BELOW = 0.61f;

  private final MemorySegment heads;
  private final float[] bases;
  private final float[] offsetWeights;

  // The rounded query: a bit for each value that is positive, and for each that is not zero. The
  // head's factors are counted too, so that they come through unchanged.
  private final long[] signs = new long[WORDS];
  private final long[] counted = {0, 0, 0, 0, 0, 0, -1L << Integer.SIZE, -1L};

  /** The heads in hand, with a bit set for each sign that counts and differs from the query's. */
  private final long[] copies = new long[AT_ONCE * WORDS];

  private final int bestProduct;

  /** Scales a product with the rounded query up to an unbiased estimate of the whole product. */
  private final float weight;

  private final float errorPerScale;

  /** Keeps loads that only bring heads into the cache from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private float touched;

  /**
   * @param query the query less the anchor
   * @param codeError times a code's scale, the error of the whole code
   * @param cells all of them measured
   */
  Screen(MemorySegment heads, int bits, float[] query, float codeError, CellTerms cells) {
    this.heads = heads;
    this.bases = cells.bases();
    this.offsetWeights = cells.offsetWeights();
    for (int cell = 0; cell < bases.length; cell++) {
      if (cells.isTight(cell)) {
        bases[cell] = Float.POSITIVE_INFINITY;
      }
    }
    float squares = Floats.dot(query, query);
    float least = ZERO_BELOW * (float) Math.sqrt(squares / query.length);
    float magnitudes = 0;
    int count = 0;
    int firstOfHead = query.length - SplitScorer.HEAD_DIMENSIONS;
    for (int word = 0; word < WORDS - 1; word++) {
      long positive = 0;
      long large = 0;
      int end = Math.min((word + 1) * Long.SIZE, SplitScorer.HEAD_DIMENSIONS);
      for (int i = Math.max(word * Long.SIZE, -firstOfHead); i < end; i++) {
        float value = query[firstOfHead + i];
        // Neither test can be predicted, so both go by a sign bit.
        int counts = Float.floatToRawIntBits(least - Math.abs(value)) >>> 31;
        positive |= (long) (~Float.floatToRawIntBits(value) >>> 31) << i;
        large |= (long) counts << i;
        magnitudes += counts * Math.abs(value);
      }
      signs[word] = positive;
      counted[word] |= large;
      count += Long.bitCount(large);
    }
    bestProduct = count;
    weight = count == 0 ? 0 : Grid.levelPerSign(bits) * squares / magnitudes;
    float variance = SplitScorer.roughVariance(bits, squares, weight, count, magnitudes);
    errorPerScale = (float) Math.hypot(Math.sqrt(variance), codeError);
  }

  /**
   * Gives each slot a score and an error. A head says next to nothing of a code in a tight cell,
   * whose score is therefore infinite.
   */
  public void estimate(int[] slots, int count, float[] scores, float[] errors) {
    for (int first = 0; first < count; first += AT_ONCE) {
      int size = Math.min(AT_ONCE, count - first);
      if (first % TOUCHED_AT_ONCE == 0) {
        touched =
            CacheLines.touchLines(heads, slots, first, Math.min(count, first + TOUCHED_AT_ONCE));
      }
      WalkLoops.gather(heads, slots, first, first + size, signs, counted, copies);
      score(first, size, scores, errors);
    }
  }

  private void score(int first, int size, float[] scores, float[] errors) {
    long[] copies = this.copies;
    float best = bestProduct * weight;
    float perDiffering = 2 * weight;
    for (int i = 0; i < size; i++) {
      int at = i * WORDS;
      // Written out, because as a loop the compiler makes it take twice as long.
      int differing =
          Long.bitCount(copies[at])
              + Long.bitCount(copies[at + 1])
              + Long.bitCount(copies[at + 2])
              + Long.bitCount(copies[at + 3])
              + Long.bitCount(copies[at + 4])
              + Long.bitCount(copies[at + 5])
              + Integer.bitCount((int) copies[at + 6]);
      float scale = Float.intBitsToFloat((int) (copies[at + 6] >>> Integer.SIZE));
      int cell = (int) (copies[at + 7] >>> Integer.SIZE);
      float rest = Float.intBitsToFloat((int) copies[at + 7]) * offsetWeights[cell] + bases[cell];
      scores[first + i] = (best - differing * perDiffering) * scale + rest;
      errors[first + i] = scale * errorPerScale;
    }
  }
}
