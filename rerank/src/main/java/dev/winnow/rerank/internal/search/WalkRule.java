package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Effort;

/**
 * In what order a walk follows nodes, and when it stops.
 *
 * <p>A node's priority is its estimate, raised a little because the estimate may be low and the
 * node's neighbours may be nearer than it is. The order does not depend on the gap or the cap, so
 * one deep walk shows where every shorter one would have stopped.
 *
 * @param errors the standard errors that a priority adds
 * @param spreads the share of the spread that a priority adds
 * @param gap the walk stops when its best node is this share of its spread under the threshold. The
 *     gap narrows with each visit, to nothing at the cap: a long walk gains less from going on than
 *     a short one, and is what the p99 is made of
 * @param maxVisits the cap on the codes that are scored, when every node may be found
 * @param patience may take a walk past its gap and its cap; see {@link Patience}
 * @param expectedVisits decides between a walk and a scan
 * @param doubt a code is read whole if its head puts it within this many errors of the threshold
 */
record WalkRule(
    float errors,
    float spreads,
    float gap,
    double maxVisits,
    double patience,
    double expectedVisits,
    float doubt) {
  /**
   * No calibration makes up for what a fixed depth loses, so this loses a tenth as much as the
   * usual doubt.
   */
  private static final float FIXED_DOUBT = 3.5f;

  /** A walk of fixed width scores about this many codes for each place in its beam. */
  private static final int VISITS_PER_PLACE = 12;

  /** The usual beam search, which stops when no node is above the threshold. */
  static WalkRule ofWidth(int width) {
    return new WalkRule(
        0, 0, 0, Double.POSITIVE_INFINITY, 0, (double) width * VISITS_PER_PLACE, FIXED_DOUBT);
  }

  /** A gap of more than the whole spread never stops a walk, so that walk runs to its cap. */
  static WalkRule of(float gap, double maxVisits, double patience, int width, float doubt) {
    double expected = gap > 1 ? maxVisits : 500 + 2.0 * VISITS_PER_PLACE * width;
    return new WalkRule(0.5f, 0.05f, gap, maxVisits, patience, expected, doubt);
  }

  /**
   * The doubt for a scan's screen. A calibration mostly walks, and so does not see what the screen
   * loses under a filter. That is why it is wider.
   */
  float screenDoubt() {
    return Math.max(doubt, (float) Effort.USUAL_DOUBT) + 0.4f;
  }

  float gapAfter(double visits) {
    return gapAfter(gap, visits, maxVisits);
  }

  static float gapAfter(float gap, double visits, double maxVisits) {
    return gap * (float) Math.max(0, 1 - visits / maxVisits);
  }
}
