package dev.winnow.rerank;

/**
 * How sure a search must be before it stops. Both numbers are relative to what the search meets, so
 * one effort gives about the same recall on different data, and an easy query ends early.
 *
 * @param margin a vector is read from disk if its estimate comes within this many standard errors
 *     of the kth best score
 * @param gap the graph is walked until the nearest node whose links have not been followed is this
 *     much further than the kth best, as a share of the distances around it
 */
public record Effort(double margin, double gap) implements SearchRule {
  public static final double DEFAULT_RECALL = 0.98;
  public static final double MIN_RECALL = 0.5;
  public static final double MAX_RECALL = 0.999;

  private static final double MAX_MARGIN = 10;
  private static final double MAX_GAP = 10;

  public Effort {
    if (!(margin >= 0 && margin <= MAX_MARGIN && gap >= 0 && gap <= MAX_GAP)) {
      throw new IllegalArgumentException(
          "margin and gap must be from 0 to 10, not " + margin + " and " + gap);
    }
  }

  /**
   * The effort that gives at least this mean recall on most data, without any measurement.
   *
   * @throws IllegalArgumentException if it is not from {@link #MIN_RECALL} to {@link #MAX_RECALL}
   */
  public static Effort forRecall(double recall) {
    if (!(recall >= MIN_RECALL && recall <= MAX_RECALL)) {
      throw new IllegalArgumentException(
          "recall must be from 0.5 to 0.999, such as 0.98, not " + recall);
    }
    return forNines(nines(recall));
  }

  /** A recall as its number of nines: 1 for 0.9, 2 for 0.99, and so on. */
  public static double nines(double recall) {
    return -Math.log10(1 - recall);
  }

  /** As {@link #forRecall}, on a scale from 0 that goes past its range, for calibrating. */
  public static Effort forNines(double nines) {
    return new Effort(0.2 + 0.8 * nines, 0.08 * nines);
  }
}
