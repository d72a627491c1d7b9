package dev.winnow.indexing.merge;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Daemon threads that work and sleep in turn. Closing ends each at its next sleep, since an
 * interrupt would close the files that it is using.
 */
public final class BackgroundLoop implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BackgroundLoop.class);

  private final CountDownLatch closed = new CountDownLatch(1);

  public void start(String name, Runnable loop) {
    Runnable untilClosed =
        () -> {
          try {
            loop.run();
          } catch (CancellationException _) {
            // The way out of any depth of the loop.
          }
        };
    Thread.ofPlatform().daemon().name(name).start(untilClosed);
  }

  /** Throws {@link CancellationException} once this is closed. */
  public void sleep(long nanos) {
    try {
      if (!closed.await(nanos, TimeUnit.NANOSECONDS)) {
        return;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new CancellationException();
  }

  @Override
  public void close() {
    closed.countDown();
  }

  /** Repeats a task on a thread of its own, with a pause before each run. */
  public void every(String name, Duration pause, Runnable task) {
    start(
        name,
        () -> {
          while (true) {
            sleep(pause.toNanos());
            try {
              task.run();
            } catch (RuntimeException | Error e) {
              sleep(0); // Ends the loop if closing was the cause.
              LOG.error("Background work failed", e);
            }
          }
        });
  }
}
