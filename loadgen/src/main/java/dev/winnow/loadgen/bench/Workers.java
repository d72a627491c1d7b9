package dev.winnow.loadgen.bench;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The executor that engines share, one thread for each core, with the CPU time it has used. */
final class Workers implements Executor, AutoCloseable {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final ExecutorService pool =
      Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors(), this::newThread);

  private Thread newThread(Runnable task) {
    Thread thread = Thread.ofPlatform().name("bench-worker").daemon().unstarted(task);
    threads.add(thread);
    return thread;
  }

  @Override
  public void execute(Runnable task) {
    pool.execute(task);
  }

  long cpuNanos() {
    long sum = 0;
    for (Thread thread : threads) {
      sum += Math.max(0, THREADS.getThreadCpuTime(thread.threadId()));
    }
    return sum;
  }

  @Override
  public void close() {
    pool.close();
  }
}
