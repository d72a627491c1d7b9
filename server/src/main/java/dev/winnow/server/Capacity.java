package dev.winnow.server;

import dev.winnow.indexing.model.HeapBudget;
import java.time.Duration;
import java.util.List;

/**
 * Everything that bounds the work in progress. Each kind has its own queue, so that a full queue of
 * one kind refuses no other. They still share the processors and the disk.
 */
final class Capacity {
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

  /** Bulk requests may stay open for ever, and every other change ends by itself. */
  final Gate streams = new Gate("bulk requests", 64, 128, LONG_WAIT);

  final Gate writes = new Gate("writing requests", 64, 128, LONG_WAIT);
  final Gate longJobs =
      new Gate("tunes, compactions, checks, snapshots and restores", 8, 16, SHORT_WAIT);
  final Gate tokens = new Gate("requests for tokens", 8, 64, SHORT_WAIT);

  /** An export lasts as long as its client takes to read it. */
  final Gate exports = new Gate("exports", 8, 16, SHORT_WAIT);

  /** Each reply holds a copy of every series. */
  final Gate scrapes = new Gate("scrapes of /metrics", 8, 16, SHORT_WAIT);

  /** The turns of searches, other reads and tunes on the cores. */
  final Scheduler searches;

  /** Lines that are parsed and not yet applied. */
  final MemoryBudget bulkMemory;

  /** What every other request takes while it is parsed, run and answered. */
  final RequestMemory requestMemory;

  Capacity(ServerOptions options) {
    int cores = Runtime.getRuntime().availableProcessors();
    int maxSearches = options.get(ServerOption.MAX_CONCURRENT_SEARCHES);
    searches = new Scheduler(cores, maxSearches, Math.max(256, 16 * cores));
    HeapBudget heap = HeapBudget.ofThisProcess();
    long bulkBytes = options.get(ServerOption.BULK_MEMORY, heap.bulkBytes());
    bulkMemory = new MemoryBudget("bulk requests", bulkBytes, LONG_WAIT);
    long requestBytes = options.get(ServerOption.REQUEST_MEMORY, heap.requestBytes());
    requestMemory = new RequestMemory(requestBytes, SHORT_WAIT);
  }

  /** Enough that full gates leave threads to answer 429 and {@code /health}. */
  int threads() {
    List<Gate> gates = List.of(streams, writes, longJobs, tokens, exports, scrapes);
    return searches.capacity() + gates.stream().mapToInt(Gate::capacity).sum() + SPARE_THREADS;
  }
}
