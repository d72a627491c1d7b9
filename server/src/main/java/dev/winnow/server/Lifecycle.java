package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.server.Problem.Kind;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Where the server is in its life, and how many requests are under way. Thread-safe.
 *
 * <pre>
 * recovering ──► serving ──► draining ──► cut off
 *                            (no new requests)  (bodies still arriving are refused too)
 * </pre>
 */
final class Lifecycle {
  private enum Phase {
    RECOVERING,
    SERVING,
    DRAINING,
    CUT_OFF
  }

  private final AtomicInteger requests = new AtomicInteger();
  private volatile Phase phase = Phase.RECOVERING;
  private volatile @Nullable Catalog catalog;

  void serve(Catalog recovered) {
    catalog = recovered;
    phase = Phase.SERVING;
  }

  void drain() {
    phase = Phase.DRAINING;
  }

  void cutOff() {
    phase = Phase.CUT_OFF;
  }

  boolean isCutOff() {
    return phase == Phase.CUT_OFF;
  }

  /** The catalog, for a request that is just beginning; a 503 unless the server is serving. */
  Catalog catalog() {
    Phase now = phase;
    Catalog current = catalog;
    if (now == Phase.RECOVERING || current == null) {
      throw new Problem(
          Kind.UNAVAILABLE, "the server is recovering its collections and warming up; retry soon");
    }
    if (now != Phase.SERVING) {
      throw Problem.stopping();
    }
    return current;
  }

  /** Must come before {@link #catalog()}, so that a drain misses no request that got through. */
  void requestBegan() {
    requests.incrementAndGet();
  }

  void requestEnded() {
    requests.decrementAndGet();
  }

  /** Waits until no request is under way, and returns whether that came in time. */
  boolean awaitQuiet(Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    // Polling keeps the cost for each request at two atomic additions.
    while (requests.get() > 0) {
      if (System.nanoTime() - deadline >= 0) {
        return false;
      }
      LockSupport.parkNanos(5_000_000);
    }
    return true;
  }
}
