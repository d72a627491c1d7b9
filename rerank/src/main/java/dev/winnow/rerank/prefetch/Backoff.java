package dev.winnow.rerank.prefetch;

/**
 * Decides when prefetching is worth its cost. Advising pages that are cached anyway slows a hot
 * query by a quarter or more, and not advising cold ones slows it severalfold.
 *
 * <p>A policy takes counts and returns decisions; it has no clock and does no I/O. It is shared by
 * the queries of one index, on any threads. Results never depend on it.
 */
public interface Backoff {
  /** What to do with one run of pages. */
  enum Action {
    SKIP,
    /** Ask the kernel whether the run is cached, and advise it if not. */
    PROBE,
    ADVISE
  }

  /** Whether the next query prefetches before it reads anything. */
  boolean isEager();

  /** Whether a query that is not eager prefetches all that remain once a read stalls. */
  default boolean wakesOnStall() {
    return false;
  }

  /** Asked for each run of a query that prefetches. */
  default Action nextRun() {
    return Action.ADVISE;
  }

  /** Told what a {@link Action#PROBE} found. */
  default void probed(boolean resident) {}

  /** Told after each query whether the kernel read from disk for it. */
  default void finished(boolean readFromDisk) {}

  /** Never prefetches. */
  static Backoff never() {
    return FixedBackoff.NEVER;
  }

  /** Prefetches everything. */
  static Backoff always() {
    return FixedBackoff.ALWAYS;
  }

  /** Prefetches everything while queries meet cold pages, and nothing while they do not. */
  static Backoff adaptive() {
    return new AdaptiveBackoff();
  }

  /** Probes every run, and prefetches those that are missing. */
  static Backoff ifMissing() {
    return FixedBackoff.IF_MISSING;
  }

  /**
   * Lucene's policy: probes runs 0, 1, 2, 4, 8 and so on, and starts again after a miss. After a
   * long hot spell it is blind for as long again.
   */
  static Backoff powerOfTwo() {
    return new ProbingBackoff(run -> Long.bitCount(run) <= 1);
  }

  /** Probes the first 8 runs after a miss, then every Nth, with N growing slowly to 64. */
  static Backoff slowClimb() {
    return new ProbingBackoff(run -> run < 8 || run % Math.min(64, 2 + run / 32) == 0);
  }
}
