package dev.winnow.rerank.prefetch;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides for a whole query at a time, from what the kernel really read.
 *
 * <pre>
 *            a stretch of queries read nothing from disk
 *   EAGER  ---------------------------------------------&gt;  QUIET
 *   advises everything  &lt;--------------------------------  advises nothing, times its reads
 *                                 a read stalls
 * </pre>
 *
 * The query that stalls prefetches the rest of its pages at once, so a wrong guess costs only a few
 * faults. It does not rest on {@code mincore}, which lies about files that the process may not
 * write.
 */
final class AdaptiveBackoff implements Backoff {
  /**
   * Advising a hot query in vain costs about as much as one fault, and so does waking up. Waiting
   * this long keeps an index eager in which even one query in ten meets a cold page.
   */
  static final int HOT_QUERIES_BEFORE_QUIET = 16;

  private final AtomicInteger hotQueries = new AtomicInteger();

  @Override
  public boolean isEager() {
    return hotQueries.get() < HOT_QUERIES_BEFORE_QUIET;
  }

  @Override
  public boolean wakesOnStall() {
    return true;
  }

  @Override
  public void finished(boolean readFromDisk) {
    if (readFromDisk) {
      hotQueries.set(0);
    } else if (isEager()) { // no write while quiet, so hot queries do not contend
      hotQueries.incrementAndGet();
    }
  }
}
