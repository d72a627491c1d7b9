package dev.winnow.indexing.merge;

import dev.winnow.rerank.os.ThreadPriority;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.apache.lucene.index.ConcurrentMergeScheduler;
import org.apache.lucene.index.MergePolicy;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one collection's merges. When they fall behind, Lucene would stall whichever thread happens
 * to flush, with its locks held; that could be a refresh, a commit or a shutdown. Here nothing
 * stalls inside Lucene, and writers wait in {@link #awaitCapacity} before they take any lock.
 */
public final class BackgroundMerges extends ConcurrentMergeScheduler {
  private static final Logger LOG = LoggerFactory.getLogger(BackgroundMerges.class);
  private static final long POLL_MILLIS = 50;

  private final String collection;
  private final AtomicLong finished;

  public BackgroundMerges(String collection, int threads, AtomicLong finished) {
    this.collection = collection;
    this.finished = finished;
    // One more merge than threads: a long merge is paused to let a short one by, so that small
    // segments do not pile up behind it.
    setMaxMergesAndThreads(threads + 1, threads);
  }

  /** Returns true once no merge is waiting for a thread, or false if that takes too long. */
  public boolean awaitCapacity(BooleanSupplier mergesWaiting, Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    while (isFull() && mergesWaiting.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      try {
        Thread.sleep(POLL_MILLIS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return false;
      }
    }
    return true;
  }

  private boolean isFull() {
    return mergeThreadCount() >= getMaxMergeCount();
  }

  /** Leaves the merge queued when all threads are taken; the next to finish picks it up. */
  @Override
  protected synchronized boolean maybeStall(MergeSource source) {
    return !isFull();
  }

  @Override
  protected void doMerge(MergeSource source, MergePolicy.OneMerge merge) throws IOException {
    Thread.currentThread().setName("winnow-merge-" + collection);
    // Searches get the processors first; if merges fall behind for it, writers wait.
    ThreadPriority.lowerThisThread();
    super.doMerge(source, merge);
    if (!merge.isAborted()) {
      finished.incrementAndGet();
    }
  }

  @Override
  protected void handleMergeException(Throwable failure) {
    LOG.error("A merge failed in collection {}", collection, failure);
  }
}
