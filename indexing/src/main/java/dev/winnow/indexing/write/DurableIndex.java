package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.Activity;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.VerifyingDirectory;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.SpareCopies;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.store.WriteAheadLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongConsumer;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOSupplier;
import org.apache.lucene.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A Lucene index behind a write-ahead log. The last commit plus the log is the truth; the index
 * writer is only a cache of it, and is thrown away and rebuilt whenever anything goes wrong.
 *
 * <pre>
 * change:  append, sync ──► read back, apply ──► (refresh) ──► searches
 * commit:  start generation n+1 ──► Lucene commit naming n+1 ──► delete generations up to n
 * recover: roll back ──► open the last commit ──► replay from the generation it names
 * </pre>
 *
 * <p>So nothing is visible before it is durable, and a first application and a replay are the same
 * code on the same bytes. Thread-safe. Locks are taken in the order commit, write, refresh;
 * searches take none, and the slow parts of commits and refreshes run outside the write lock.
 */
public final class DurableIndex {
  private static final Logger LOG = LoggerFactory.getLogger(DurableIndex.class);

  private final String name;
  private final CollectionSpec settings;
  private final CollectionFiles files;
  private final CatalogResources shared;
  private final Directory directory;
  private final WriteAheadLog log;
  private final SearcherPublisher views;

  private final ReentrantLock commitLock = new ReentrantLock();

  /** Fair, so that a caller whose batch another has finished is not kept behind newcomers. */
  private final ReentrantLock writeLock = new ReentrantLock(true);

  private final Activity activity;
  private final AtomicLong merges = new AtomicLong();
  private final AtomicLong commits = new AtomicLong();
  private final AtomicLong syncs = new AtomicLong();
  private volatile IndexSession session;
  private volatile boolean closed;

  /** Recovers. Data that is damaged or too new is found before anything is written. */
  public DurableIndex(
      String name, CollectionSpec settings, CollectionFiles files, CatalogResources shared)
      throws IOException {
    this.name = name;
    this.settings = settings;
    this.files = files;
    this.shared = shared;
    activity = new Activity(shared.options().refreshInterval());
    if (!Files.isDirectory(files.index())) {
      throw new NoSuchFileException(files.index().toString()); // Lucene would create it.
    }
    directory = new VerifyingDirectory(shared.directories().apply(files.index()));
    IndexSession first = null;
    try (DirectoryReader commit = IndexCommits.openLastCommit(directory)) {
      log = WriteAheadLog.open(files.log(), IndexCommits.logGeneration(commit.getIndexCommit()));
      // Held until the first view has flushed what the replay buffered.
      try (var _ = log.bytes() == 0 ? null : shared.memory().reserveForReplay()) {
        first = startSession(commit);
        session = first;
        views = new SearcherPublisher(first, shared.options().searchExecutor());
      }
    } catch (IOException | RuntimeException | Error e) {
      if (first != null) {
        first.end();
      }
      IOUtils.closeWhileHandlingException(directory);
      throw e;
    }
  }

  String name() {
    return name;
  }

  public SearcherPublisher views() {
    return views;
  }

  /** A view for a read. Fails if damage keeps acknowledged changes out of every view for good. */
  public IndexSearcher acquire() throws IOException {
    Throwable failure = session.failure();
    if (StoreFailures.cause(failure, CorruptIndexException.class) != null
        && !views.shows(views.appliedGroups())) {
      throw new IOException("the index is damaged", failure);
    }
    return views.acquire();
  }

  public Activity activity() {
    return activity;
  }

  /** The present session, which may have failed. */
  public IndexSession session() {
    return session;
  }

  /** Runs under the write lock. */
  <T> T exclusively(IOSupplier<T> action) throws IOException {
    writeLock.lock();
    try {
      return action.get();
    } finally {
      writeLock.unlock();
    }
  }

  /**
   * Lets the caller append to the log, then syncs and applies what it appended. If this returns,
   * all of that is durable, even if the index failed to take it. If it throws, none is applied. A
   * crash before it returns may keep the first entries only.
   */
  <T> T change(IOFunction<WriteAheadLog, T> appender) throws IOException {
    return change(appender, this::apply);
  }

  /** Like {@link #change}, but a crash keeps, and a search sees, all of the entries or none. */
  <T> T changeAtomically(IOFunction<WriteAheadLog, T> appender) throws IOException {
    return change(
        log -> {
          log.beginUnit();
          return appender.apply(log);
        },
        start -> views.betweenRefreshes(() -> apply(start)));
  }

  private <T> T change(IOFunction<WriteAheadLog, T> appender, LongConsumer applyFrom)
      throws IOException {
    return exclusively(
        () -> {
          healthySession();
          long start = log.position();
          T result;
          try {
            result = appender.apply(log);
            log.endUnit();
            if (log.position() == start) {
              return result;
            }
            log.sync();
          } catch (IOException | RuntimeException | Error e) {
            log.discardUnsynced();
            throw e;
          }
          syncs.incrementAndGet();
          applyFrom.accept(start);
          return result;
        });
  }

  private void apply(long start) {
    IndexSession target = session;
    try {
      ParallelApply entries = new ParallelApply(target, shared.ingest());
      log.replayTail(
          start,
          entry -> {
            views.changing(entry);
            entries.add(entry);
          });
      entries.finish();
    } catch (IOException | RuntimeException | Error e) {
      target.fail(e);
      views.changingAny();
    } finally {
      views.applied();
    }
  }

  /** Makes every change that has returned visible. */
  public void refresh() throws IOException {
    if (!views.shows(views.appliedGroups())) {
      publish();
    }
  }

  /** Like {@link #refresh}, and also takes up finished merges. */
  public void publish() throws IOException {
    healthySession();
    try {
      views.maybeRefreshBlocking();
    } catch (IllegalStateException e) {
      // Another thread, perhaps a merge, has just ended the session. Its trouble may be over.
      healthySession();
      views.maybeRefreshBlocking();
    }
  }

  /**
   * Moves the log's content into a Lucene commit. Writes go on meanwhile, so the commit may hold
   * part of a later change, which a replay completes.
   */
  public void commit() throws IOException {
    betweenCommits(
        () -> {
          record Cut(IndexSession session, long generation) {}
          Cut cut = exclusively(() -> new Cut(healthySession(), log.roll()));
          commit(cut.session(), cut.generation());
          return true;
        });
  }

  public SegmentInfos lastCommit() throws IOException {
    return SegmentInfos.readLatestCommit(directory);
  }

  /**
   * Makes a commit that is whole without the log, and runs the action before any later commit can
   * delete its files.
   */
  public <T> T withCommit(IOSupplier<T> action) throws IOException {
    return betweenCommits(
        () -> {
          // Writes wait only for the second commit, which has just what arrived during the first.
          commit();
          exclusively(
              () -> {
                commit(healthySession(), log.roll());
                return true;
              });
          return action.get();
        });
  }

  private void commit(IndexSession source, long generation) throws IOException {
    if (needsCommit()) {
      try {
        source.commit(generation);
        DurableFiles.syncDirectory(files.index());
      } catch (IOException | RuntimeException | Error e) {
        // After a failed sync the kernel may have dropped the data and would call a retry a
        // success.
        source.fail(e);
        throw e;
      }
      commits.incrementAndGet();
      log.dropBefore(generation);
      SpareCopies.update(files);
    }
  }

  /** Runs while no commit does, and not after {@link #close}. */
  public <T> T betweenCommits(IOSupplier<T> action) throws IOException {
    commitLock.lock();
    try {
      ensureOpen();
      return action.get();
    } finally {
      commitLock.unlock();
    }
  }

  boolean needsCommit() {
    IndexSession current = session;
    return log.bytes() > 0 || !current.isHealthy() || current.hasUncommittedChanges();
  }

  /** The session, replaced first if it has failed. Never call this from within a refresh. */
  public IndexSession healthySession() throws IOException {
    ensureOpen();
    IndexSession current = session;
    return current.isHealthy() ? current : exclusively(this::recover);
  }

  private IndexSession recover() throws IOException {
    ensureOpen();
    if (!session.isHealthy()) {
      Throwable failure = session.failure();
      if (StoreFailures.cause(failure, CorruptIndexException.class) != null) {
        // The next merge would only find it again.
        throw new IOException("the index is damaged", failure);
      }
      session.end();
      try (DirectoryReader commit = IndexCommits.openLastCommit(directory)) {
        IndexSession next = startSession(commit);
        views.follow(next);
        session = next;
      }
      LOG.warn("Collection {} takes writes again after: {}", name, String.valueOf(failure));
    }
    return session;
  }

  private IndexSession startSession(DirectoryReader commit) throws IOException {
    // A crash can leave the commit's name unsynced, and the log that it replaces is deleted below.
    DurableFiles.syncDirectory(files.index());
    long generation = IndexCommits.logGeneration(commit.getIndexCommit());
    IndexSession next = new IndexSession(name, settings, commit, shared, merges, activity);
    try {
      log.dropBefore(generation);
      ParallelApply entries = new ParallelApply(next, shared.ingest());
      log.replay(generation, entries::add);
      entries.finish();
      next.startMerges();
      return next;
    } catch (IOException | RuntimeException | Error e) {
      next.end();
      throw e;
    }
  }

  public long logBytes() {
    return log.bytes();
  }

  public long merges() {
    return merges.get();
  }

  public long commits() {
    return commits.get();
  }

  public long syncs() {
    return syncs.get();
  }

  public boolean isClosed() {
    return closed;
  }

  private void ensureOpen() throws IOException {
    if (closed) {
      throw new IOException("the collection is closed");
    }
  }

  /**
   * Waits for the change and the commit under way, aborts merges and releases every file. Views
   * that are in use stay usable.
   *
   * @param commit whether to spare the next start a replay
   */
  public void close(boolean commit) {
    closed = true;
    commitLock.lock();
    writeLock.lock();
    try {
      if (commit && session.isHealthy()) {
        commit(session, log.roll());
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("Collection {} closes uncommitted; the next start will replay its log", name, e);
    } finally {
      try {
        IOUtils.closeWhileHandlingException(views, session::end, log, directory);
      } finally {
        writeLock.unlock();
        commitLock.unlock();
      }
    }
  }
}
