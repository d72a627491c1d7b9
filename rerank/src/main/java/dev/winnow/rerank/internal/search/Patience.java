package dev.winnow.rerank.internal.search;

/**
 * Tells whether a walk is still finding some of its best nodes, and so should not stop yet.
 *
 * <p>A gap says how far a walk has looked, but not whether links lead to all that is nearer. They
 * do in most embeddings. Among vectors that vary in many directions at once, a neighbour often has
 * no link from the others, and is met only by chance. A walk that found many of its best late has
 * about as many left to find.
 */
final class Patience {
  /** What a walk finds after this share of its visits, it has found lately. */
  private static final double EARLY = 1 / 3.0;

  /** Less would ask for more late finds than the beam has places, and counts as none. */
  private static final double LEAST = 1;

  /** The visits at each of the latest finds, of which there are as many as keep a walk going. */
  private final double[] visitsAtFinds;

  private int oldest;

  /** The finds that have been noted, or -1 before the first step. */
  private long finds = -1;

  /**
   * @param patience finding one in this many of the beam keeps a walk going
   */
  Patience(double patience, int width) {
    visitsAtFinds =
        new double[patience < LEAST ? 0 : Math.max(1, (int) Math.ceil(width / patience))];
  }

  /**
   * Call before each step.
   *
   * @param findsSoFar how many nodes have been above the threshold when they were visited
   */
  boolean isStillFinding(double visits, long findsSoFar) {
    if (visitsAtFinds.length == 0) {
      return false;
    }
    if (finds < 0) {
      finds = findsSoFar; // those of the descents are never late, however many segments there are
    }
    for (; finds < findsSoFar; finds++) {
      visitsAtFinds[oldest] = visits;
      oldest = oldest + 1 == visitsAtFinds.length ? 0 : oldest + 1;
    }
    return visitsAtFinds[oldest] > EARLY * visits;
  }
}
