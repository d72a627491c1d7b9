package dev.winnow.server;

import dev.winnow.server.Problem.Kind;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Bounds how many requests of one kind run at once. A few more may wait, in order and briefly, so
 * that a burst is served; the rest get 429 at once, so that overload builds no backlog.
 * Thread-safe.
 */
final class Gate {
  private final String what;
  private final int maxRunning;
  private final int maxQueued;
  private final Duration maxWait;
  private final Semaphore permits;
  private final AtomicInteger admitted = new AtomicInteger();

  /** The right to run. Close it exactly once. */
  interface Permit extends AutoCloseable {
    @Override
    void close();
  }

  Gate(String what, int maxRunning, int maxQueued, Duration maxWait) {
    this.what = what;
    this.maxRunning = maxRunning;
    this.maxQueued = maxQueued;
    this.maxWait = maxWait;
    this.permits = new Semaphore(maxRunning, true);
  }

  Permit enter() {
    if (admitted.incrementAndGet() > capacity() || !acquire(permits, 1, maxWait)) {
      admitted.decrementAndGet();
      throw new Problem(
          Kind.OVERLOADED,
          "the server is at its limit of %d %s at once; retry shortly".formatted(maxRunning, what));
    }
    return () -> {
      admitted.decrementAndGet();
      permits.release();
    };
  }

  /** Takes permits behind whoever is already waiting, which a plain {@code tryAcquire} does not. */
  static boolean acquire(Semaphore semaphore, int count, Duration maxWait) {
    try {
      return semaphore.tryAcquire(count, maxWait.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** The most threads that this gate holds, running or waiting. */
  int capacity() {
    return maxRunning + maxQueued;
  }

  int running() {
    return maxRunning - permits.availablePermits();
  }
}
