package dev.winnow.indexing.merge;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.lucene.search.TaskExecutor;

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
    pool = SpareCores.pool("winnow-ingest", cores.total());
    tasks = new TaskExecutor(pool);
  }

  /** One of several equal shares of some work. */
  public interface Part<R> {
    R run(int part, int parts) throws IOException;
  }

  /**
   * Splits the work on this much JSON or text among the cores that searches leave. Returns each
   * part's result, or throws the first failure, when none is running.
   */
  public <R> List<R> split(long bytes, Part<R> work) throws IOException {
    int parts = Math.clamp(bytes / MIN_PART_BYTES, 1, Math.min(cores.count(), MAX_PARTS));
    cores.addIngesting(parts);
    try {
      return tasks.invokeAll(
          IntStream.range(0, parts).<Callable<R>>mapToObj(i -> () -> work.run(i, parts)).toList());
    } finally {
      cores.addIngesting(-parts);
    }
  }

  /** The function's result for each item, in order. All the items together have this many bytes. */
  public <T, R> List<R> map(List<T> items, long bytes, Function<? super T, R> function) {
    Part<List<R>> share =
        (i, parts) ->
            items.subList(items.size() * i / parts, items.size() * (i + 1) / parts).stream()
                .<R>map(function)
                .toList();
    try {
      return split(bytes, share).stream().flatMap(List::stream).toList();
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
