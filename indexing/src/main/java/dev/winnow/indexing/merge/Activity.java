package dev.winnow.indexing.merge;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** How a collection has lately been used, which decides what is worth merging. Thread-safe. */
public final class Activity {
  private static final long SEARCHED_NANOS = Duration.ofSeconds(10).toNanos();

  /** How long a collection has gone without writes. */
  public enum Writes {
    ARRIVING,
    /** For half a refresh interval: a load has ended, or is between two batches. */
    PAUSED,
    /** For fifteen refresh intervals. */
    ENDED
  }

  /**
   * The activity at one moment.
   *
   * @param searched whether the collection was searched in the last ten seconds
   */
  public record State(boolean searched, Writes writes) {}

  private final Duration paused;
  private final Duration ended;
  private final AtomicInteger writing = new AtomicInteger();
  private volatile long lastWrite = System.nanoTime();
  private volatile long lastSearch = System.nanoTime() - SEARCHED_NANOS;

  public Activity(Duration refreshInterval) {
    paused = refreshInterval.dividedBy(2);
    ended = refreshInterval.multipliedBy(15);
  }

  /** Writes seldom, so that concurrent searches do not fight over the field's cache line. */
  public void noteSearch() {
    long now = System.nanoTime();
    if (now - lastSearch > SEARCHED_NANOS / 10) {
      lastSearch = now;
    }
  }

  /** Notes a write, which must be followed by one {@link #writeEnded}. */
  public void writeBegan() {
    writing.incrementAndGet();
  }

  public void writeEnded() {
    lastWrite = System.nanoTime();
    writing.decrementAndGet();
  }

  public State state() {
    long now = System.nanoTime();
    Duration quiet = writing.get() > 0 ? Duration.ZERO : Duration.ofNanos(now - lastWrite);
    Writes writes =
        quiet.compareTo(ended) > 0
            ? Writes.ENDED
            : quiet.compareTo(paused) > 0 ? Writes.PAUSED : Writes.ARRIVING;
    return new State(now - lastSearch < SEARCHED_NANOS, writes);
  }
}
