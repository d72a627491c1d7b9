package dev.winnow.indexing.merge;

import dev.winnow.rerank.os.ThreadPriority;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes daemon threads that run at a lower priority than searches. */
public final class BackgroundThreads {
  private static final long IDLE_SECONDS = 5;

  private BackgroundThreads() {}

  public static ThreadFactory named(String name) {
    return task ->
        Thread.ofPlatform()
            .daemon()
            .name(name)
            .unstarted(
                () -> {
                  ThreadPriority.lowerThisThread();
                  task.run();
                });
  }

  /** A pool that queues without limit. Idle threads end, so it need not be shut down. */
  public static ExecutorService pool(String name, int threads) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            named(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
