package dev.winnow.indexing.search;

import dev.winnow.rerank.Effort;
import org.jspecify.annotations.Nullable;

/**
 * A collection's tuned setting, used by searches that name no recall and no depth.
 *
 * @param k the number of hits that it was tuned for; the depth is scaled for others
 * @param oversample with {@code ef}, a fixed depth that reaches the same recall
 * @param effort what searches use; null in a setting stored by format version 1, whose searches go
 *     to the fixed depth
 * @param target the recall that it was tuned for; null where {@code effort} is
 */
public record SearchDefaults(
    int k, double oversample, int ef, @Nullable Effort effort, @Nullable Double target) {
  public SearchDefaults {
    SearchLimits.checkK(k);
    SearchLimits.checkDepth(k, oversample, ef);
  }

  /** A fixed depth alone. */
  public SearchDefaults(int k, double oversample, int ef) {
    this(k, oversample, ef, null, null);
  }

  /**
   * How much to multiply the candidates and the width by for another number of hits. The need grows
   * more slowly than k and faster than its square root, so each direction takes the safe one.
   */
  public double scaleFor(int hits) {
    double ratio = (double) hits / k;
    return Math.max(ratio, Math.sqrt(ratio));
  }
}
