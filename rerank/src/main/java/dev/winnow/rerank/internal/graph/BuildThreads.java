package dev.winnow.rerank.internal.graph;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.lucene.search.TaskExecutor;
import org.apache.lucene.util.IORunnable;
import org.jspecify.annotations.Nullable;

/** Shares numbered pieces of work between the calling thread and a merge's executor. */
public final class BuildThreads {
  private final TaskExecutor executor;
  private final int threads;
  private final IORunnable checkAborted;

  /** Does one piece. Each thread has its own, which may keep buffers between pieces. */
  public interface Worker {
    void run(int piece) throws IOException;
  }

  /**
   * @param executor null to do everything on the calling thread
   * @param checkAborted called from any thread, between pieces; it throws to give up
   */
  public BuildThreads(@Nullable Executor executor, IORunnable checkAborted) {
    this.executor = new TaskExecutor(executor == null ? Runnable::run : executor);
    this.threads = executor == null ? 1 : Runtime.getRuntime().availableProcessors();
    this.checkAborted = checkAborted;
  }

  public int threads() {
    return threads;
  }

  /** Memory that these workers can use. Closing a shared arena stops every thread for a moment. */
  @SuppressWarnings("MustBeClosedChecker") // The caller closes it.
  public Arena newArena() {
    return threads == 1 ? Arena.ofConfined() : Arena.ofShared();
  }

  /** Workers for use inside a piece, where the other threads are busy already. */
  BuildThreads alone() {
    return new BuildThreads(null, checkAborted);
  }

  public void checkAborted() throws IOException {
    checkAborted.run();
  }

  /** Does the pieces from zero to {@code count}, exclusive, and returns when all are done. */
  public void run(int count, Supplier<Worker> newWorker) throws IOException {
    AtomicInteger next = new AtomicInteger();
    Callable<Boolean> task =
        () -> {
          try {
            Worker worker = newWorker.get();
            for (int piece = next.getAndIncrement();
                piece < count;
                piece = next.getAndIncrement()) {
              checkAborted.run();
              worker.run(piece);
            }
            return true;
          } finally {
            next.set(count); // after a failure, the other threads stop too
          }
        };
    executor.invokeAll(Collections.nCopies(Math.clamp(count, 1, threads), task));
  }

  /** Runs a worker on each of {@code ids}, in pieces of a few milliseconds. */
  void forEach(int[] ids, Supplier<Worker> newWorker) throws IOException {
    int piece = 64;
    run(
        Math.ceilDiv(ids.length, piece),
        () -> {
          Worker worker = newWorker.get();
          return index -> {
            for (int i = index * piece; i < ids.length && i < (index + 1L) * piece; i++) {
              worker.run(ids[i]);
            }
          };
        });
  }
}
