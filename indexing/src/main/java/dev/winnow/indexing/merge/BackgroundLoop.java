package dev.winnow.indexing.merge;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * A daemon thread that works and sleeps in turn. Closing ends it at its next sleep, since an
 * interrupt would close the files that it is using.
 */
public final class BackgroundLoop implements AutoCloseable {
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
}
