package dev.winnow.server;

/** Bounds the log lines that clients can cause, and counts those left out. Thread-safe. */
final class LogThrottle {
  private final int maxLinesPerSecond;
  private long secondStartNanos = System.nanoTime();
  private int linesThisSecond;
  private long skipped;

  LogThrottle(int maxLinesPerSecond) {
    this.maxLinesPerSecond = maxLinesPerSecond;
  }

  /** Returns how many lines were skipped since the last, or -1 if this one is skipped too. */
  synchronized long claimLine() {
    long now = System.nanoTime();
    if (now - secondStartNanos >= 1_000_000_000L) {
      secondStartNanos = now;
      linesThisSecond = 0;
    }
    if (linesThisSecond == maxLinesPerSecond) {
      skipped++;
      return -1;
    }
    linesThisSecond++;
    long before = skipped;
    skipped = 0;
    return before;
  }
}
