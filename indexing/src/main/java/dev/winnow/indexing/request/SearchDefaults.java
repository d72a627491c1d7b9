package dev.winnow.indexing.request;

/**
 * A collection's tuned search depth, used by searches that give neither {@code oversample} nor
 * {@code ef}.
 *
 * @param k the number of hits that it was tuned for; it is scaled for others
 */
public record SearchDefaults(int k, double oversample, int ef) {
  public SearchDefaults {
    SearchLimits.checkK(k);
    SearchLimits.checkDepth(k, oversample, ef);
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
