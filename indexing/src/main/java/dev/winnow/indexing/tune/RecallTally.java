package dev.winnow.indexing.tune;

/** The recalls of some queries, and how far their mean can be trusted. */
final class RecallTally {
  /** Leaves a one in forty chance that the true recall lies below the bound. */
  private static final double STANDARD_ERRORS = 1.96;

  private int queries;
  private long hits;
  private double sum;
  private double squares;

  /** Adds a query that was to find so many hits. */
  void add(double recall, int wanted) {
    queries++;
    hits += wanted;
    sum += recall;
    squares += recall * recall;
  }

  double mean() {
    return sum / queries;
  }

  /** The mean less its sampling error. */
  double lowerBound() {
    double variance = Math.max(0, squares - sum * mean()) / Math.max(1, queries - 1);
    double margin = Math.max(STANDARD_ERRORS * Math.sqrt(variance / queries), smallestMargin(hits));
    return Math.max(0, mean() - margin);
  }

  /** The rule of three: no miss in n tries is still in keeping with a rate of 3 / n. */
  static double smallestMargin(long hits) {
    return 3.0 / hits;
  }
}
