package dev.winnow.indexing.merge;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import org.apache.lucene.index.MergePolicy.OneMerge;
import org.apache.lucene.index.MergeScheduler;
import org.apache.lucene.index.MergeTrigger;
import org.apache.lucene.store.Directory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one collection's merges on the catalog's threads. A merge that builds no graph is short, and
 * queues with those of other collections. One that does gets a thread, and a helper for each
 * further core.
 *
 * <p>Lucene's own scheduler has threads for each index, and when they fall behind it stalls
 * whichever thread happens to flush, with its locks held. Here nothing stalls inside Lucene.
 */
final class BackgroundMerges extends MergeScheduler {
  private static final Logger LOG = LoggerFactory.getLogger(BackgroundMerges.class);

  private final String collection;
  private final String threadName;
  private final MergeResources resources;
  private final Runnable afterEach;
  private final Map<OneMerge, ExecutorService> helpers = new ConcurrentHashMap<>();

  /**
   * Starts no thread yet.
   *
   * @param afterEach told of each merge whose result is in the index
   */
  BackgroundMerges(String collection, MergeResources resources, Runnable afterEach) {
    this.collection = collection;
    this.threadName = "winnow-merge-" + collection;
    this.resources = resources;
    this.afterEach = afterEach;
  }

  /** Leaves the merge with Lucene until a thread is free, so that closing need not wait for one. */
  @Override
  public void merge(MergeSource source, MergeTrigger trigger) {
    resources.queue.execute(() -> startNext(source));
  }

  private void startNext(MergeSource source) {
    PlannedMerge merge;
    try {
      merge = (PlannedMerge) source.getNextMerge();
    } catch (IllegalStateException e) {
      return; // The writer has failed, and has dropped its merges.
    }
    if (merge == null) {
      return;
    }
    merge(source, MergeTrigger.EXPLICIT);
    if (merge.buildsGraph()) {
      BackgroundThreads.named(threadName).newThread(() -> runWithHelpers(source, merge)).start();
    } else {
      run(source, merge);
    }
  }

  private void runWithHelpers(MergeSource source, PlannedMerge merge) {
    ExecutorService pool =
        BackgroundThreads.pool(threadName, Math.max(1, resources.cores.total() - 1));
    helpers.put(merge, pool);
    try {
      run(source, merge);
    } finally {
      helpers.remove(merge);
      pool.shutdown();
    }
  }

  private void run(MergeSource source, PlannedMerge merge) {
    Thread thread = Thread.currentThread();
    String idleName = thread.getName();
    thread.setName(threadName);
    try {
      source.merge(merge);
      if (merge.ranOutOfDisk()) {
        LOG.warn(
            "A merge in collection {} was given up, since the disk is nearly full", collection);
      } else if (!merge.isAborted()) {
        afterEach.run();
      }
      merge(source, MergeTrigger.MERGE_FINISHED);
    } catch (IOException | RuntimeException | Error e) {
      LOG.error("A merge failed in collection {}", collection, e);
    } finally {
      thread.setName(idleName);
    }
  }

  @Override
  public Executor getIntraMergeExecutor(OneMerge merge) {
    ExecutorService pool = helpers.get(merge);
    if (pool == null) {
      return Runnable::run;
    }
    // A helper takes up no work before it has a core, or the merge would wait for that work.
    return task ->
        pool.execute(
            () -> {
              resources.cores.awaitTurn();
              task.run();
            });
  }

  @Override
  public Directory wrapForMerge(OneMerge merge, Directory directory) {
    return ((PlannedMerge) merge).metered(directory);
  }
}
