package dev.winnow.rerank.internal.code;

/**
 * What a {@link Probe} says of a batch of codes. All three are in the units of {@link Quantizer}'s
 * estimates.
 *
 * @param errors the standard deviation of each score's error
 * @param spreads how much scores differ among the vectors around each code, which is the yardstick
 *     for how far a walk looks past its best
 */
@SuppressWarnings("ArrayRecordComponent")
public record Estimates(float[] scores, float[] errors, float[] spreads) {
  public Estimates(int capacity) {
    this(new float[capacity], new float[capacity], new float[capacity]);
  }
}
