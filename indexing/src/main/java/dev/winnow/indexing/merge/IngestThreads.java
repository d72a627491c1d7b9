package dev.winnow.indexing.merge;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.apache.lucene.search.TaskExecutor;
import org.apache.lucene.util.IOConsumer;

/**
 * The threads that help all of a catalog's writers to parse, index and flush. A caller that splits
 * its work does every part that no helper has begun, so it never waits in their queue. Thread-safe.
 */
public final class IngestThreads implements Executor {
  /** About a millisecond of parsing or indexing. Less is not worth waking a thread for. */
  private static final int MIN_PART_BYTES = 64 << 10;

  /** Each part that indexes fills a buffer of its own, so more would make segments too small. */
  private static final int MAX_PARTS = 8;

  private final SpareCores cores;
  private final Executor pool;
  private final TaskExecutor tasks;

  public IngestThreads(SpareCores cores) {
    this.cores = cores;
    pool = BackgroundThreads.pool("winnow-ingest", cores.total());
    tasks = new TaskExecutor(pool);
  }

  /** Into how many parts to split the work on this much JSON or text, given the searches. */
  public int parts(long bytes) {
    return Math.clamp(bytes / MIN_PART_BYTES, 1, Math.min(cores.count(), MAX_PARTS));
  }

  /**
   * Works on the parts side by side. Returns, or throws the first failure, when none is running.
   */
  public <T> void forEach(List<T> parts, IOConsumer<T> work) throws IOException {
    List<Callable<Boolean>> calls = new ArrayList<>();
    for (T part : parts) {
      calls.add(
          () -> {
            work.accept(part);
            return true;
          });
    }
    tasks.invokeAll(calls);
  }

  /**
   * The function's result for each item, in order.
   *
   * @param bytes the size of all the items together
   */
  public <T, R> List<R> map(List<T> items, long bytes, Function<? super T, R> function) {
    int parts = parts(bytes);
    List<Callable<List<R>>> calls = new ArrayList<>();
    for (long i = 0; i < parts; i++) {
      List<T> part =
          items.subList((int) (items.size() * i / parts), (int) (items.size() * (i + 1) / parts));
      calls.add(() -> part.stream().<R>map(function).toList());
    }
    try {
      return tasks.invokeAll(calls).stream().flatMap(List::stream).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Runs a task on a helper, without waiting for it. If searches leave no core for a helper, the
   * caller runs it: at its low priority a helper would crawl, and a refresh may have to wait for
   * it.
   */
  @Override
  public void execute(Runnable task) {
    if (cores.count() > 1) {
      pool.execute(task);
    } else {
      task.run();
    }
  }
}
