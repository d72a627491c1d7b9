package dev.winnow.indexing.merge;

import java.time.Duration;

/** Whether a collection has been read in the last few seconds. Thread-safe. */
public final class RecentReads {
  private static final long WINDOW_NANOS = Duration.ofSeconds(10).toNanos();

  private volatile long last = System.nanoTime() - WINDOW_NANOS;

  /** Writes seldom, so that concurrent searches do not fight over the field's cache line. */
  public void note() {
    long now = System.nanoTime();
    if (now - last > WINDOW_NANOS / 10) {
      last = now;
    }
  }

  public boolean any() {
    return System.nanoTime() - last < WINDOW_NANOS;
  }
}
