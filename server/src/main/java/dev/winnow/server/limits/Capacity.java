package dev.winnow.server.limits;

import java.time.Duration;

/**
 * Everything that bounds the work in progress. Each kind has its own bound, so that none can starve
 * another.
 *
 * @param searches searches, reranks, gets and counts
 * @param writes bulk streams, deletes, creates and drops
 * @param longJobs tunes, compactions, exports, snapshots and restores
 * @param bulkMemory lines that are parsed and not yet applied
 * @param requestMemory large JSON bodies, and the records of large replies
 */
public record Capacity(
    Gate searches,
    Gate writes,
    Gate longJobs,
    MemoryBudget bulkMemory,
    MemoryBudget requestMemory) {
  /** A search that has queued this long is better retried than answered late. */
  private static final Duration SHORT_WAIT = Duration.ofSeconds(2);

  /** A writer would rather be slowed down than refused. */
  private static final Duration LONG_WAIT = Duration.ofSeconds(30);

  /** Threads for the selector, the probes, refusals and replies on their way out. */
  private static final int SPARE_THREADS = 128;

  public static Capacity of(
      int maxConcurrentSearches, int maxQueuedSearches, long bulkMemoryBytes) {
    long requestBytes = Math.clamp(Runtime.getRuntime().maxMemory() / 8, 32L << 20, 1L << 30);
    return new Capacity(
        new Gate("searches", maxConcurrentSearches, maxQueuedSearches, SHORT_WAIT),
        new Gate("writing requests", 64, 128, LONG_WAIT),
        new Gate("tunes, compactions, exports, snapshots and restores", 8, 16, SHORT_WAIT),
        new MemoryBudget("bulk requests", bulkMemoryBytes, LONG_WAIT),
        new MemoryBudget("large requests", requestBytes, SHORT_WAIT));
  }

  /** Enough that full gates leave threads to answer 429 and {@code /health}. */
  public int threads() {
    return searches.capacity() + writes.capacity() + longJobs.capacity() + SPARE_THREADS;
  }
}
