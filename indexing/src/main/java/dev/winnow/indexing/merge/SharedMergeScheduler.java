package dev.winnow.indexing.merge;

import java.io.IOException;
import java.util.concurrent.Executor;
import org.apache.lucene.index.MergePolicy.OneMerge;
import org.apache.lucene.index.MergeScheduler;
import org.apache.lucene.index.MergeTrigger;
import org.apache.lucene.store.Directory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one collection's merges on the catalog's threads. A merge that builds no graph is short, and
 * queues with those of other collections. One that does gets a thread, and helpers while cores are
 * spare.
 *
 * <p>Lucene's own scheduler has threads for each index, and when they fall behind it stalls
 * whichever thread happens to flush, with its locks held. Here nothing stalls inside Lucene.
 */
final class SharedMergeScheduler extends MergeScheduler {
  private static final Logger LOG = LoggerFactory.getLogger(SharedMergeScheduler.class);

  private final String collection;
  private final String threadName;
  private final MergeResources resources;
  private final Runnable afterEach;

  /**
   * Starts no thread yet.
   *
   * @param afterEach told of each merge whose result is in the index
   */
  SharedMergeScheduler(String collection, MergeResources resources, Runnable afterEach) {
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
    ReservedMerge merge;
    try {
      merge = (ReservedMerge) source.getNextMerge();
    } catch (IllegalStateException e) {
      return; // The writer has failed, and has dropped its merges.
    }
    if (merge == null) {
      return;
    }
    merge(source, MergeTrigger.EXPLICIT);
    if (merge.buildsGraph()) {
      Runnable build = () -> resources.cores.build(() -> run(source, merge));
      BackgroundThreads.named(threadName).newThread(build).start();
    } else {
      run(source, merge);
    }
  }

  private void run(MergeSource source, ReservedMerge merge) {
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
    if (!((ReservedMerge) merge).buildsGraph()) {
      return Runnable::run;
    }
    // The merge's own thread does every task that no helper has begun, so it never waits for one.
    return task -> resources.helpers.execute(() -> resources.cores.help(task));
  }

  @Override
  public Directory wrapForMerge(OneMerge merge, Directory directory) {
    return ((ReservedMerge) merge).metered(directory);
  }
}
