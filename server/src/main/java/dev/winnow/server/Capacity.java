package dev.winnow.server;

import dev.winnow.indexing.model.HeapBudget;
import java.time.Duration;

/**
 * Everything that bounds the work in progress. Each kind has its own queue, so that a full queue of
 * one kind refuses no other. They still share the processors and the disk.
 *
 * @param searches the turns of searches, other reads and tunes on the cores
 * @param streams bulk requests, which may stay open for ever
 * @param writes every other change, each of which ends by itself
 * @param longJobs tunes, compactions, checks, snapshots and restores
 * @param exports which last as long as their clients take to read them
 * @param tokens requests for tokens
 * @param scrapes replies of {@code /metrics}, each of which holds a copy of every series
 * @param bulkMemory lines that are parsed and not yet applied
 * @param requestMemory what every other request takes while it is parsed, run and answered
 */
record Capacity(
    Scheduler searches,
    Gate streams,
    Gate writes,
    Gate longJobs,
    Gate exports,
    Gate tokens,
    Gate scrapes,
    MemoryBudget bulkMemory,
    RequestMemory requestMemory) {
  /** After this long a search without a deadline gets 429, as its client has probably given up. */
  static final Duration SHORT_WAIT = Duration.ofSeconds(2);

  /**
   * A connection that no thread serves holds at most 64 KiB, the start of a body. So one for each
   * mebibyte of heap keeps them all within a sixteenth of it.
   */
  static final int MAX_CONNECTIONS =
      Math.clamp(Runtime.getRuntime().maxMemory() >> 20, 1_024, 1 << 20);

  /**
   * Writes wait longer, because waiting slows a loader down, while a refusal makes it send again.
   */
  private static final Duration LONG_WAIT = Duration.ofSeconds(30);

  /** Threads for the selector, the probes, refusals and replies on their way out. */
  private static final int SPARE_THREADS = 128;

  static Capacity of(ServerOptions options) {
    int cores = Runtime.getRuntime().availableProcessors();
    HeapBudget heap = HeapBudget.ofThisProcess();
    return new Capacity(
        new Scheduler(
            cores, options.get(ServerOption.MAX_CONCURRENT_SEARCHES), Math.max(256, 16 * cores)),
        new Gate("bulk requests", 64, 128, LONG_WAIT),
        new Gate("writing requests", 64, 128, LONG_WAIT),
        new Gate("tunes, compactions, checks, snapshots and restores", 8, 16, SHORT_WAIT),
        new Gate("exports", 8, 16, SHORT_WAIT),
        new Gate("requests for tokens", 8, 64, SHORT_WAIT),
        new Gate("scrapes of /metrics", 8, 16, SHORT_WAIT),
        new MemoryBudget(
            "bulk requests", options.get(ServerOption.BULK_MEMORY, heap.bulkBytes()), LONG_WAIT),
        new RequestMemory(
            options.get(ServerOption.REQUEST_MEMORY, heap.requestBytes()), SHORT_WAIT));
  }

  /** Enough that full gates leave threads to answer 429 and {@code /health}. */
  int threads() {
    return searches.capacity()
        + streams.capacity()
        + writes.capacity()
        + longJobs.capacity()
        + exports.capacity()
        + tokens.capacity()
        + scrapes.capacity()
        + SPARE_THREADS;
  }
}
