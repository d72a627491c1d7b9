package dev.winnow.indexing.write;

import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.LogSurvey;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.store.AlreadyClosedException;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens a collection when it is used, and lets {@link OpenCollections} close it between uses. A
 * closed collection holds no file, and all of its records are in its last commit.
 *
 * <p>Thread-safe. Using an open collection takes no lock. A view outlives the closing of the
 * collection that it came from, so a reader needs it open only while taking one.
 */
public final class OnDemandCollection {
  private static final Logger LOG = LoggerFactory.getLogger(OnDemandCollection.class);

  private final String name;
  private final CollectionFiles files;
  private final OpenCollections all;
  private final IOSupplier<OpenCollection> opener;
  private final boolean hadLog;

  /** Held while opening and while closing. */
  private final ReentrantLock changing = new ReentrantLock();

  private volatile @Nullable OpenCollection open;
  private volatile @Nullable Supplier<StoreException> ended;
  private volatile long lastUsedNanos = System.nanoTime();

  /** The figures as of the last closing, whose totals the next opening counts on from. */
  private volatile CollectionStats whenClosed;

  /**
   * Starts closed, having read only the commit and the head of the log.
   *
   * @param opener recovers the collection
   */
  public OnDemandCollection(
      String name, CollectionFiles files, OpenCollections all, IOSupplier<OpenCollection> opener)
      throws IOException {
    this.name = name;
    this.files = files;
    this.all = all;
    this.opener = opener;
    SegmentInfos commit = IndexCommits.readLast(files.index());
    hadLog = !LogSurvey.isEmpty(files.log(), IndexCommits.logGeneration(commit));
    whenClosed = closedStats(commit, 0, 0, 0);
  }

  /** Whether there was a log to replay at the start. Until that is done, {@link #stats} lag. */
  public boolean hadLog() {
    return hadLog;
  }

  /** Runs with the collection open, and keeps it from being closed as idle meanwhile. */
  public <T> T use(IOFunction<OpenCollection, T> work) throws IOException {
    requireInService();
    OpenCollection current = open;
    if (current == null || !current.tryRetain()) {
      current = openAndRetain();
    }
    try {
      return work.apply(current);
    } finally {
      lastUsedNanos = System.nanoTime();
      current.release();
    }
  }

  private OpenCollection openAndRetain() throws IOException {
    all.makeRoom();
    changing.lock();
    try {
      requireInService();
      OpenCollection current = open;
      if (current == null) {
        current = opener.get();
        open = current;
        all.add(this);
      }
      var _ = current.tryRetain(); // Only a holder of the lock can make this fail.
      return current;
    } finally {
      changing.unlock();
    }
  }

  /** Throws the reason given to {@link #end}, if that has been called. */
  public void requireInService() {
    Supplier<StoreException> reason = ended;
    if (reason != null) {
      throw reason.get();
    }
  }

  /** The collection if it is open now. It may be closed at any moment, and this is no use of it. */
  public @Nullable OpenCollection ifOpen() {
    return open;
  }

  public boolean isOpen() {
    return open != null;
  }

  /** Neither opens the collection nor counts as a use, so monitoring keeps none open. */
  public CollectionStats stats(boolean prefetchEager) throws IOException {
    requireInService();
    CollectionStats before = whenClosed;
    OpenCollection current = open;
    try {
      return current == null ? whenClosed : current.stats(before, prefetchEager);
    } catch (AlreadyClosedException e) {
      requireInService();
      return whenClosed;
    }
  }

  /** Closes the collection for good, without waiting for its users. They get this reason. */
  public void end(Supplier<StoreException> reason, boolean commit) {
    ended = reason;
    changing.lock();
    try {
      close(commit);
    } finally {
      changing.unlock();
    }
  }

  void tick(Executor workers) {
    OpenCollection current = open;
    if (current != null) {
      current.tick(workers);
    }
  }

  /** The time since the last use, divided by the cost of opening again. */
  double idleness() {
    OpenCollection current = open;
    return current == null ? 0 : (System.nanoTime() - lastUsedNanos) / current.costOfClosing();
  }

  /** Does nothing if the collection is in use, or if another thread is closing it. */
  void closeIfIdle() {
    if (!changing.tryLock()) {
      return;
    }
    try {
      OpenCollection current = open;
      if (current != null && current.tryRetire()) {
        commitAndClose(current);
      }
    } finally {
      changing.unlock();
    }
  }

  private void commitAndClose(OpenCollection current) {
    DurableIndex index = current.index();
    try {
      index.commit();
      whenClosed =
          closedStats(
              index.lastCommit(),
              whenClosed.merges() + index.merges(),
              whenClosed.commits() + index.commits(),
              whenClosed.logSyncs() + index.syncs());
      close(false);
    } catch (IOException | RuntimeException e) {
      // Left open it still answers searches, whereas a full disk might keep it from opening again.
      // Its background commit reports the failure.
      current.reinstate();
      lastUsedNanos = System.nanoTime();
      LOG.debug("Collection {} stays open", name, e);
    }
  }

  private CollectionStats closedStats(SegmentInfos commit, long merges, long commits, long syncs)
      throws IOException {
    long deleted = commit.asList().stream().mapToLong(SegmentCommitInfo::getDelCount).sum();
    long count = commit.totalMaxDoc() - deleted;
    return new CollectionStats(
        count, deleted, commit.size(), 0, 0, files.bytes(), 0, 0, merges, commits, syncs, false);
  }

  private void close(boolean commit) {
    OpenCollection current = open;
    if (current != null) {
      open = null;
      all.remove(this);
      current.index().close(commit);
    }
  }
}
