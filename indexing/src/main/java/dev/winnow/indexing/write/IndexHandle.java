package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.WinnowMergePolicy;
import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.LogTail;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.SpareCopies;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.store.WriteAheadLog;
import dev.winnow.rerank.format.VectorFootprint;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.AlreadyClosedException;
import org.apache.lucene.util.IOConsumer;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOSupplier;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A collection's manifest, and its index, which is opened on use and which {@link OpenIndexes} may
 * close between uses. A closed index holds no file, and all of its records are in its last commit.
 *
 * <p>Thread-safe. The monitor is held while opening and closing. A view outlives the index that it
 * came from, so a reader needs that open only while taking one.
 */
public final class IndexHandle {
  private static final Logger LOG = LoggerFactory.getLogger(IndexHandle.class);

  /** Roughly the records whose codes and ids take as long to load as the rest of an opening. */
  private static final double RECORDS_PER_OPENING = 10_000;

  final String name;
  final CatalogResources shared;

  /** Hears, perhaps many times, of failures that no caller sees and that may show damage. */
  final Consumer<Throwable> onFailure;

  final CollectionFiles files;

  // These counts go on from one opening to the next.
  final AtomicLong merges = new AtomicLong();
  final AtomicLong commits = new AtomicLong();
  final AtomicLong syncs = new AtomicLong();

  private final boolean hadLog;
  private final boolean follows;
  final @Nullable LogTail tail;

  /** Users share the read lock. Closing an idle index takes the write lock, but never waits. */
  private final ReadWriteLock users = new ReentrantReadWriteLock();

  private volatile Manifest manifest;
  private volatile @Nullable OpenIndex open;
  private volatile @Nullable Supplier<StoreException> ended;
  private volatile long lastUsedNanos = System.nanoTime();
  private volatile CollectionStats whenClosed;

  /** Starts closed, having read only the manifest, the commit and the head of the log. */
  public IndexHandle(
      String name, CollectionFiles files, CatalogResources shared, Consumer<Throwable> onFailure)
      throws IOException {
    this.name = name;
    this.files = files;
    this.shared = shared;
    this.onFailure = onFailure;
    manifest = files.readManifest();
    SegmentInfos commit = IndexCommits.readLast(files.index());
    hadLog = !WriteAheadLog.isEmpty(files.log(), IndexCommits.logGeneration(commit));
    whenClosed = closedStats(commit);
    BackupRole role = shared.replication.role();
    follows = role == BackupRole.FOLLOWER;
    tail =
        role == BackupRole.PRIMARY
            ? new LogTail(files.log(), IndexCommits.logGeneration(commit))
            : null;
  }

  public String name() {
    return name;
  }

  public CollectionFiles files() {
    return files;
  }

  /** What the backup has yet to take of the log. Only on a primary. */
  public LogTail logTail() {
    return Objects.requireNonNull(tail);
  }

  /** The commits made through this handle. */
  public long commits() {
    return commits.get();
  }

  public Manifest manifest() {
    return manifest;
  }

  /** Stores a change, durably. It waits for commits, which also write the spare copies. */
  public Manifest updateManifest(UnaryOperator<Manifest> change) throws IOException {
    IOSupplier<Manifest> update =
        () -> {
          Manifest changed = change.apply(manifest);
          files.writeManifest(changed);
          SpareCopies.update(files);
          manifest = changed;
          return changed;
        };
    return use(index -> index.withCommitLock(update));
  }

  /** Whether there was a log to replay at the start. Until that is done, {@link #stats} lag. */
  public boolean hadLog() {
    return hadLog;
  }

  /** Like {@link #read}, for work that needs the writer, which a follower lacks. */
  public <T> T use(IOFunction<DurableIndex, T> work) throws IOException {
    if (follows) {
      shared.replication.requireWritable();
    }
    return read(index -> work.apply((DurableIndex) index));
  }

  /** Runs with the index open, and keeps it from being closed as idle meanwhile. */
  public <T> T read(IOFunction<OpenIndex, T> work) throws IOException {
    requireInService();
    users.readLock().lock();
    try {
      OpenIndex index = open;
      if (index == null) {
        shared.openIndexes.makeRoom();
        index = open();
      }
      return work.apply(index);
    } finally {
      lastUsedNanos = System.nanoTime();
      users.readLock().unlock();
    }
  }

  /** A view for a read, which the caller releases. A search counts towards building a graph. */
  public IndexSearcher acquire(boolean isSearch) throws IOException {
    return read(
        index -> {
          if (isSearch) {
            index.activity().noteSearch();
          }
          return index.acquire();
        });
  }

  /** Like {@link #use}, for work without a result. */
  public void run(IOConsumer<DurableIndex> work) throws IOException {
    use(
        index -> {
          work.accept(index);
          return true;
        });
  }

  /** Opens the index, unless it is open. */
  public void ensureOpen() throws IOException {
    var _ = read(index -> index);
  }

  /** On a follower, takes up the commit and the settings that the directory has now. */
  public synchronized void advance() throws IOException {
    if (open instanceof OpenIndex.Followed index) {
      index.views().maybeRefreshBlocking();
    }
    manifest = files.readManifest();
    whenClosed = closedStats(IndexCommits.readLast(files.index()));
  }

  public boolean isSearched() {
    OpenIndex index = open;
    return index != null && index.activity().state().searched();
  }

  /** Counts as a search, if the index is open. */
  public void noteSearch() {
    OpenIndex index = open;
    if (index != null) {
      index.activity().noteSearch();
    }
  }

  private synchronized OpenIndex open() {
    requireInService();
    OpenIndex index = open;
    if (index == null) {
      try {
        index = follows ? OpenIndex.Followed.open(files, shared) : new DurableIndex(this);
      } catch (IOException e) {
        throw StoreFailures.explainOpening("open collection " + name, e, shared.disk);
      }
      if (!follows) {
        SpareCopies.ensure(files);
      }
      open = index;
      shared.openIndexes.members.add(this);
    }
    return index;
  }

  /** Throws the reason given to {@link #end}, if that has been called. */
  public void requireInService() {
    Supplier<StoreException> reason = ended;
    if (reason != null) {
      throw reason.get();
    }
  }

  public boolean hasEnded() {
    return ended != null;
  }

  public boolean isOpen() {
    return open != null;
  }

  /** The index if it is open for writing. Unlike {@link #use}, this does not keep it open. */
  public @Nullable DurableIndex ifOpen() {
    return open instanceof DurableIndex index ? index : null;
  }

  /** Neither opens the index nor counts as a use, so monitoring keeps none open. */
  public CollectionStats stats(boolean prefetchEager) throws IOException {
    OpenIndex index = open;
    try {
      return index == null
          ? whenClosed
          : index.peek(view -> openStats(view.getIndexReader(), prefetchEager));
    } catch (AlreadyClosedException e) {
      requireInService();
      return whenClosed;
    }
  }

  private CollectionStats openStats(IndexReader reader, boolean prefetchEager) throws IOException {
    DurableIndex writing = ifOpen();
    VectorFootprint vectors = VectorFootprint.of(reader, DocumentLayout.VECTOR);
    long ids = DocumentLayout.ramBytes(reader);
    return new CollectionStats(
        reader.numDocs(),
        reader.numDeletedDocs(),
        reader.leaves().size(),
        WinnowMergePolicy.awaitingGraph(reader),
        vectors.ramBytes() + ids,
        vectors.residentBytes() + ids,
        files.bytes(),
        writing == null ? 0 : writing.logBytes(),
        writing == null ? 0 : writing.mergesRunning(),
        writing != null && writing.session().merges.isBlocked(),
        merges.get(),
        commits.get(),
        syncs.get(),
        prefetchEager);
  }

  private CollectionStats closedStats(SegmentInfos commit) throws IOException {
    long deleted = commit.asList().stream().mapToLong(SegmentCommitInfo::getDelCount).sum();
    return new CollectionStats(
        commit.totalMaxDoc() - deleted,
        deleted,
        commit.size(),
        0,
        0,
        0,
        files.bytes(),
        0,
        0,
        false,
        merges.get(),
        commits.get(),
        syncs.get(),
        false);
  }

  /**
   * Closes the index for good, without waiting for its users. They and later ones get this reason.
   *
   * @param commit whether to spare the next opening a replay
   */
  public void end(Supplier<StoreException> reason, boolean commit) {
    ended = reason;
    close(commit);
    if (tail != null) {
      tail.close();
    }
  }

  void tick(Executor workers) {
    DurableIndex index = ifOpen();
    if (index != null) {
      Throwable failure = index.session().failure();
      if (failure != null) {
        onFailure.accept(failure);
      }
      index.tasks.tick(workers);
    }
  }

  /** The time since the last use, divided by the work that closing would throw away. */
  double idleness() {
    OpenIndex index = open;
    try {
      if (index != null) {
        int records = index.peek(view -> view.getIndexReader().maxDoc());
        int running = index instanceof DurableIndex writing ? writing.mergesRunning() : 0;
        double cost = (1 + records / RECORDS_PER_OPENING) * (1 + 10 * running);
        return (System.nanoTime() - lastUsedNanos) / cost;
      }
    } catch (IOException | AlreadyClosedException e) {
      LOG.debug("Collection {} is closing already", name, e);
    }
    return 0;
  }

  /** Does nothing if the index is in use, or if another thread is closing it. */
  void closeIfIdle() {
    if (!users.writeLock().tryLock()) {
      return;
    }
    try {
      if (open instanceof DurableIndex index) {
        index.commit();
        whenClosed = closedStats(IndexCommits.readLast(files.index()));
      }
      close(false);
    } catch (IOException | RuntimeException e) {
      // Left open it still answers searches, whereas a full disk might keep it from opening again.
      // Its background commit reports the failure.
      lastUsedNanos = System.nanoTime();
      LOG.debug("Collection {} stays open", name, e);
    } finally {
      users.writeLock().unlock();
    }
  }

  private synchronized void close(boolean commit) {
    OpenIndex index = open;
    if (index != null) {
      open = null;
      shared.openIndexes.members.remove(this);
      switch (index) {
        case DurableIndex writing -> writing.close(commit);
        case OpenIndex.Followed(var directory, var views, _) ->
            IOUtils.closeWhileHandlingException(views, directory);
      }
    }
  }
}
