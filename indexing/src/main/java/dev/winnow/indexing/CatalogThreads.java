package dev.winnow.indexing;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A catalog's background threads, whose number does not depend on that of its collections. None is
 * ever interrupted: that would close the files it is using.
 */
final class CatalogThreads {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogThreads.class);

  /** Workers mostly wait for syncs, so there are more of them than processors. */
  static final int WORKERS = Math.clamp(4L * Runtime.getRuntime().availableProcessors(), 16, 64);

  /** One for each repeated task, so that a slow one delays no other. */
  private static final int TIMERS = 3;

  private final ScheduledExecutorService timer =
      Executors.newScheduledThreadPool(
          TIMERS, Thread.ofPlatform().daemon().name("winnow-timer-", 0).factory());
  private final ThreadPoolExecutor workers =
      new ThreadPoolExecutor(
          WORKERS,
          WORKERS,
          1,
          TimeUnit.MINUTES,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().daemon().name("winnow-upkeep-", 0).factory());

  CatalogThreads() {
    workers.allowCoreThreadTimeOut(true);
  }

  Executor workers() {
    return workers;
  }

  /** Runs the action for all items on the workers, and waits for that. */
  <T> void forEach(List<T> items, Consumer<T> action) {
    items.stream()
        .map(item -> CompletableFuture.runAsync(() -> action.accept(item), workers))
        .toList()
        .forEach(CompletableFuture::join);
  }

  void every(Duration period, Runnable task) {
    Runnable guarded =
        () -> {
          try {
            task.run();
          } catch (RuntimeException | Error e) {
            // If it got out, the timer would never run the task again.
            if (!timer.isShutdown()) {
              LOG.error("Background work failed", e);
            }
          }
        };
    var _ =
        timer.scheduleWithFixedDelay(
            guarded, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
  }

  /**
   * Stops the repeated tasks, runs a last job that may use the workers, and then ends those.
   *
   * @return false if the job is still running after this long
   */
  boolean finishWith(Runnable job, Duration patience) {
    timer.shutdown();
    return CompletableFuture.runAsync(job, Thread.ofPlatform().daemon().name("winnow-close")::start)
        .whenComplete((_, _) -> workers.shutdown())
        .thenApply(_ -> true)
        .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
