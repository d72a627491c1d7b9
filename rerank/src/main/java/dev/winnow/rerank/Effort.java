package dev.winnow.rerank;

/**
 * How far a search goes. The margin and the gap are relative to what the search meets, so one
 * effort gives about the same recall on different data, and an easy query ends early. The caps
 * bound the slowest queries, unless patience overrules them.
 *
 * @param margin a vector is read from disk if its estimate comes within this many standard errors
 *     of the kth best score
 * @param gap the graph is walked until the nearest node whose links have not been followed is this
 *     much further than the kth best, as a share of the distances around it
 * @param visits times k + 100, the cap on the codes that a walk of 100,000 vectors scores. The cap
 *     grows with the size and the number of the segments
 * @param reads times k + 100, the cap on the vectors that are read beyond k
 * @param patience a walk goes on past its gap and its cap while it has lately found one in this
 *     many of its best. Where no vectors are much nearer than the rest, the gap alone would end it
 *     far too soon. Under one, it leaves the walk to the gap and the cap
 * @param doubt a code is read whole if its first part puts it within this many standard errors of
 *     the kth best. Most codes that a search meets are further off, and cost much less for it
 */
public record Effort(
    double margin, double gap, double visits, double reads, double patience, double doubt)
    implements SearchRule {
  public static final double DEFAULT_RECALL = 0.98;
  public static final double MIN_RECALL = 0.5;
  public static final double MAX_RECALL = 0.999;

  /**
   * It loses at most a few in a thousand of the neighbours, where all scores lie close together,
   * and under one in a thousand of those of real embeddings.
   */
  public static final double USUAL_DOUBT = 2.8;

  /** A doubt this much wider than the margin loses far fewer neighbours than the margin does. */
  private static final double DOUBT_OVER_MARGIN = 1.2;

  // A search scans at once if its gap would never end a walk, and its cap is more than a scan
  // costs.
  private static final double SCAN_GAP = 10;
  private static final double SCAN_VISITS = 1e6;

  public Effort {
    if (!(margin >= -10 && margin <= 10 && gap >= 0 && gap <= 10 && visits > 0 && reads >= 0)) {
      throw new IllegalArgumentException(
          "margin must be from -10 to 10, gap from 0 to 10 and the caps positive, not %s, %s, %s and %s"
              .formatted(margin, gap, visits, reads));
    }
    if (!(patience >= 0 && doubt >= 0 && doubt <= 20)) {
      throw new IllegalArgumentException(
          "patience must not be negative and doubt must be from 0 to 20, not %s and %s"
              .formatted(patience, doubt));
    }
  }

  /** With the usual doubt, or a wider one for a wide margin. */
  public Effort(double margin, double gap, double visits, double reads, double patience) {
    this(margin, gap, visits, reads, patience, Math.max(USUAL_DOUBT, margin + DOUBT_OVER_MARGIN));
  }

  /**
   * The effort that gives about this mean recall on hard data, and more on easy data, without any
   * measurement. Its caps are several times what hard data needs.
   *
   * @throws IllegalArgumentException if it is not from {@link #MIN_RECALL} to {@link #MAX_RECALL}
   */
  public static Effort forRecall(double recall) {
    if (!(recall >= MIN_RECALL && recall <= MAX_RECALL)) {
      throw new IllegalArgumentException(
          "recall must be from 0.5 to 0.999, such as 0.98, not " + recall);
    }
    double nines = nines(recall);
    double growth = 1 + nines * nines;
    return new Effort(
        0.2 + 0.8 * nines, 0.1 * nines, 100 * growth, 8 * growth, 1 / Math.sqrt(1 - recall));
  }

  /** A recall as its number of nines: 1 for 0.9, 2 for 0.99, and so on. */
  public static double nines(double recall) {
    return -Math.log10(1 - recall);
  }

  /** An effort that reads as this one does, but scans all codes in place of a walk. */
  public Effort asScan() {
    return new Effort(margin, SCAN_GAP, SCAN_VISITS, reads, 0, doubt);
  }

  public Effort withDoubt(double doubt) {
    return new Effort(margin, gap, visits, reads, patience, doubt);
  }

  public boolean isScan() {
    return gap == SCAN_GAP && visits >= SCAN_VISITS;
  }

  /** The larger of each of the two efforts' numbers. */
  public Effort atLeast(Effort other) {
    return new Effort(
        Math.max(margin, other.margin),
        Math.max(gap, other.gap),
        Math.max(visits, other.visits),
        Math.max(reads, other.reads),
        Math.max(patience, other.patience),
        Math.max(doubt, other.doubt));
  }
}
