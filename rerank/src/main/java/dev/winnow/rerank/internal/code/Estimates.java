package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.WalkLoops;
import org.jspecify.annotations.Nullable;

/**
 * A batch of codes, and what a {@link Probe} says of them in the units of {@link Quantizer}'s
 * estimates. It is reused from batch to batch, so that a search allocates nothing for its visits.
 */
public final class Estimates {
  /** The codes of the batch. The caller fills this. */
  public final int[] slots;

  public final float[] scores;

  /** The standard deviation of each score's error. */
  public final float[] errors;

  /** A further error, for a code so far under the threshold that its center was only guessed. */
  public final float[] guessErrors;

  /** How much scores differ among the vectors around each code. A walk's gap is a share of this. */
  public final float[] spreads;

  // For each code: its scale, and its inner product with the query before that scale.
  final float[] scales;
  final float[] products;

  /** The places in the batch of the codes that need a closer look. */
  final int[] places;

  // What a kernel is given and what it returns.
  final long[] starts;
  final long[] tailStarts;
  final int[] distances;

  /** Keeps loads that only bring a code into the cache from being optimized away. */
  float touched;

  private @Nullable Estimates second;

  /** Its capacity must include {@link WalkLoops#SLACK}. */
  public Estimates(int capacity) {
    slots = new int[capacity];
    scores = new float[capacity];
    errors = new float[capacity];
    spreads = new float[capacity];
    starts = new long[capacity];
    tailStarts = new long[capacity];
    scales = new float[capacity];
    products = new float[capacity];
    places = new int[capacity];
    distances = new int[capacity];
    guessErrors = new float[capacity];
  }

  /** Another batch, for work on some of this one's codes or on their centers. */
  Estimates second() {
    if (second == null) {
      second = new Estimates(slots.length);
    }
    return second;
  }
}
