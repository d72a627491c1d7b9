package dev.winnow.server;

import java.time.Duration;

/**
 * Everything that bounds the work in progress. Each kind has its own bound, so that none can starve
 * another.
 *
 * @param searches searches, reranks, gets and counts
 * @param streams bulk requests, which may stay open for ever
 * @param writes every other change, each of which ends by itself
 * @param longJobs tunes, compactions, exports, snapshots and restores
 * @param bulkMemory lines that are parsed and not yet applied
 * @param requestMemory what every other request takes while it is parsed, run and answered
 */
record Capacity(
    Gate searches,
    Gate streams,
    Gate writes,
    Gate longJobs,
    MemoryBudget bulkMemory,
    RequestMemory requestMemory) {
  /** A search that has queued this long is better retried than answered late. */
  private static final Duration SHORT_WAIT = Duration.ofSeconds(2);

  /** A writer would rather be slowed down than refused. */
  private static final Duration LONG_WAIT = Duration.ofSeconds(30);

  /** Threads for the selector, the probes, refusals and replies on their way out. */
  private static final int SPARE_THREADS = 128;

  static Capacity of(
      int maxConcurrentSearches,
      int maxQueuedSearches,
      long bulkMemoryBytes,
      long requestMemoryBytes) {
    return new Capacity(
        new Gate("searches", maxConcurrentSearches, maxQueuedSearches, SHORT_WAIT),
        new Gate("bulk requests", 64, 128, LONG_WAIT),
        new Gate("writing requests", 64, 128, LONG_WAIT),
        new Gate("tunes, compactions, exports, snapshots and restores", 8, 16, SHORT_WAIT),
        new MemoryBudget("bulk requests", bulkMemoryBytes, LONG_WAIT),
        new RequestMemory(requestMemoryBytes, SHORT_WAIT));
  }

  /** Enough that full gates leave threads to answer 429 and {@code /health}. */
  int threads() {
    return searches.capacity()
        + streams.capacity()
        + writes.capacity()
        + longJobs.capacity()
        + SPARE_THREADS;
  }
}
