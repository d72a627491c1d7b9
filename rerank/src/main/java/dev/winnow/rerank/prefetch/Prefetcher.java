package dev.winnow.rerank.prefetch;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The limits on prefetching that all of a process's queries share. Thread-safe.
 *
 * <p>Bytes are <em>in flight</em> from when they are advised until they are scored. The cap keeps
 * concurrent queries from evicting one another's pages before use. A query that meets it scores
 * what it has issued and goes on; it never waits for another query.
 */
public final class Prefetcher {
  public static final long DEFAULT_MAX_BYTES_IN_FLIGHT = 256L << 20;

  /** Below this, waking another thread takes longer than the calls that it would take over. */
  public static final int DEFAULT_HAND_OFF_RUNS = 512;

  /** The limits for queries that have no place to name any, such as Lucene's own. */
  public static final Prefetcher SHARED = new Prefetcher();

  private final long maxBytesInFlight;
  private final int handOffRuns;
  private final AtomicLong bytesInFlight = new AtomicLong();

  public Prefetcher() {
    this(DEFAULT_MAX_BYTES_IN_FLIGHT, DEFAULT_HAND_OFF_RUNS);
  }

  /**
   * @param handOffRuns a batch of more runs than this is shared with the searcher's executor
   */
  public Prefetcher(long maxBytesInFlight, int handOffRuns) {
    if (maxBytesInFlight < 0 || handOffRuns < 0) {
      throw new IllegalArgumentException(
          "maxBytesInFlight and handOffRuns must not be negative: %d, %d"
              .formatted(maxBytesInFlight, handOffRuns));
    }
    this.maxBytesInFlight = maxBytesInFlight;
    this.handOffRuns = handOffRuns;
  }

  /** Limits for background work, which count their own bytes and allow at most {@code bytes}. */
  public Prefetcher apart(long bytes) {
    return new Prefetcher(Math.min(maxBytesInFlight, bytes), handOffRuns);
  }

  public long bytesInFlight() {
    return bytesInFlight.get();
  }

  /** The most that one query keeps in flight, so that a huge one leaves room for the others. */
  public long maxBytesPerQuery() {
    return Math.max(maxBytesInFlight / 8, 1 << 20);
  }

  public int handOffRuns() {
    return handOffRuns;
  }

  /** Takes as much of {@code bytes} as the cap allows, to be {@link #release}d by the caller. */
  public long reserveUpTo(long bytes) {
    while (true) {
      long used = bytesInFlight.get();
      long granted = Math.min(bytes, maxBytesInFlight - used);
      if (granted == 0 || bytesInFlight.compareAndSet(used, used + granted)) {
        return granted;
      }
    }
  }

  /** Gives back reserved bytes. */
  public void release(long bytes) {
    bytesInFlight.addAndGet(-bytes);
  }
}
