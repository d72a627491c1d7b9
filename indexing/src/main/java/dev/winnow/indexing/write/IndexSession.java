package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.Activity;
import dev.winnow.indexing.merge.MergeTimeGraphVectorsFormat;
import dev.winnow.indexing.merge.WinnowMergePolicy;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.LogEntry;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.lucene.document.Document;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.IndexWriterConfig.OpenMode;
import org.apache.lucene.store.AlreadyClosedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * The life of one {@link IndexWriter}. It ends at the first failure of any kind, because after that
 * nobody can say what the writer holds; the next session starts from the last commit and the log.
 * Thread-safe, but {@link #apply} runs only on behalf of the holder of the write lock.
 */
final class IndexSession {
  private static final Logger LOG = LoggerFactory.getLogger(IndexSession.class);

  /** The buffer that is flushed as one segment during a load, memory permitting. */
  private static final long MAX_FLUSH_BYTES = 64 << 20;

  private final String name;
  private final CollectionSpec settings;
  private final WriteThrottle throttle;
  private final Executor flushers;
  final WinnowMergePolicy merges;
  private final IndexWriter writer;
  private final AtomicBoolean flushQueued = new AtomicBoolean();

  /** Lucene could add a segment that is being flushed after it has deleted all the others. */
  private final ReadWriteLock flushesAgainstClear = new ReentrantReadWriteLock();

  /** Keeps a commit from taking part of a transaction, since followers show commits as they are. */
  private final ReentrantLock commitsAgainstTransactions = new ReentrantLock();

  private volatile @Nullable Throwable failure;
  private volatile boolean ended;
  private volatile long idBytes;

  /** Starts from an open commit, whose segments it shares; the caller closes that reader. */
  IndexSession(
      String name,
      CollectionSpec settings,
      DirectoryReader commit,
      CatalogResources shared,
      AtomicLong mergesFinished,
      Activity activity)
      throws IOException {
    this.name = name;
    this.settings = settings;
    throttle = shared.throttle;
    flushers = shared.ingest;
    merges = new WinnowMergePolicy(name, settings.dimensions(), shared.merges, activity::state);
    IndexWriterConfig config =
        new IndexWriterConfig(settings.analyzer().forIndexing(settings.analyzerVersion()))
            .setOpenMode(OpenMode.APPEND)
            .setIndexCommit(commit.getIndexCommit())
            .setCodec(DocumentLayout.codec(new MergeTimeGraphVectorsFormat(settings)))
            // Vectors are page-aligned only in a file of their own.
            .setUseCompoundFile(false)
            .setCommitOnClose(false)
            // Or a thread that holds the write lock would help with a refresh's flushes.
            .setCheckPendingFlushUpdate(false)
            .setRAMBufferSizeMB(Math.min(throttle.bufferLimitBytes / (double) (1 << 20), 1024));
    merges.configure(config, mergesFinished::incrementAndGet);
    writer = new IndexWriter(commit.directory(), config);
    throttle.sessions.add(this);
  }

  /** Indexes an entry. Its metadata is parsed only if {@code parsed} lacks those bytes. */
  void apply(LogEntry entry, Map<ByteBuffer, ObjectNode> parsed) throws IOException {
    switch (entry) {
      case LogEntry.Put(
              String id,
              float[] vector,
              String text,
              byte[] json,
              TokenVectors tokens) -> {
        ObjectNode metadata =
            json == null
                ? null
                : Objects.requireNonNullElseGet(
                    parsed.get(ByteBuffer.wrap(json)), () -> StoredJson.readObject(json));
        Document document = DocumentLayout.document(id, vector, settings.metric(), text, metadata);
        if (tokens != null) {
          DocumentLayout.addTokens(document, tokens, settings);
        }
        writer.updateDocument(DocumentLayout.idTerm(id), document);
      }
      case LogEntry.Remove(String id) -> writer.deleteDocuments(DocumentLayout.idTerm(id));
      case LogEntry.Clear _ -> clear();
      case LogEntry.Begin _, LogEntry.End _ -> {}
    }
  }

  private void clear() throws IOException {
    flushesAgainstClear.writeLock().lock();
    try {
      writer.deleteAll();
    } finally {
      flushesAgainstClear.writeLock().unlock();
    }
  }

  /** Commits at least every entry before this generation of the log. One thread at a time. */
  void commit(long logGeneration) throws IOException {
    Runnable unlock =
        () -> {
          if (commitsAgainstTransactions.isHeldByCurrentThread()) {
            commitsAgainstTransactions.unlock();
          }
        };
    commitsAgainstTransactions.lock();
    try {
      if (failure != null) {
        throw new IOException("the index writer has stopped", failure); // Perhaps within one.
      }
      IndexCommits.commit(writer, logGeneration, unlock);
    } finally {
      unlock.run();
    }
  }

  /** Applies a group so that every commit has all of it or none. */
  void betweenCommits(Runnable apply) {
    commitsAgainstTransactions.lock();
    try {
      apply.run();
    } finally {
      commitsAgainstTransactions.unlock();
    }
  }

  boolean hasUncommittedChanges() {
    return writer.hasUncommittedChanges();
  }

  DirectoryReader openReader() throws IOException {
    return counted(DirectoryReader.open(writer));
  }

  /** Charges the ids of this session's newest view to the heap budget. */
  DirectoryReader counted(DirectoryReader view) throws IOException {
    idBytes = DocumentLayout.ramBytes(view);
    return view;
  }

  long idBytes() {
    return idBytes;
  }

  /** Merges to one segment without deleted records, and waits for that. */
  void compact() throws IOException {
    try {
      merges.compact(writer, WriteThrottle.PATIENCE);
    } catch (IOException e) {
      fail(e); // The merge thread is about to do the same, but the caller may be quicker.
      throw e;
    }
  }

  /** Starts the merges that are due, also those that settle a quiet collection. */
  void startMerges() throws IOException {
    writer.maybeMerge();
  }

  long bufferedBytes() {
    try {
      return writer.ramBytesUsed();
    } catch (AlreadyClosedException e) {
      return 0;
    }
  }

  /** Frees the buffer. A failure ends this session and is no concern of the caller's. */
  void flush() {
    try {
      writer.flush();
    } catch (IOException | RuntimeException e) {
      fail(e);
    }
  }

  /**
   * Has a helper flush the largest buffer once enough is buffered, so that vectors are encoded
   * while more arrive. If the helpers fall behind, {@link WriteThrottle} makes writers flush.
   */
  void limitBuffers() {
    if (hasFullBuffer() && flushQueued.compareAndSet(false, true)) {
      flushers.execute(this::flushLargestBuffer);
    }
    throttle.flushOverBudget();
  }

  private void flushLargestBuffer() {
    flushesAgainstClear.readLock().lock();
    try {
      flushQueued.set(false);
      if (hasFullBuffer()) {
        writer.flushNextBuffer();
      }
    } catch (IOException | RuntimeException e) {
      fail(e);
    } finally {
      flushesAgainstClear.readLock().unlock();
    }
  }

  private boolean hasFullBuffer() {
    try {
      long filling = writer.ramBytesUsed() - writer.getFlushingBytes();
      return filling >= Math.min(MAX_FLUSH_BYTES, throttle.bufferLimitBytes / 3);
    } catch (AlreadyClosedException e) {
      return false;
    }
  }

  /** Ends this session. The cause is logged here, since no request may ever hear of it. */
  synchronized void fail(Throwable cause) {
    if (failure == null) {
      failure = cause;
      if (!ended) {
        LOG.error("Indexing failed in collection {}; its log still has every write", name, cause);
      }
    }
  }

  /** What ended this session, if anything has gone wrong. */
  @Nullable Throwable failure() {
    Throwable tragedy = writer.getTragicException();
    return tragedy != null ? tragedy : failure;
  }

  boolean isHealthy() {
    return failure() == null && writer.isOpen();
  }

  /** Aborts merges and drops all that is not committed. Open readers go on working. */
  void end() {
    ended = true;
    throttle.sessions.remove(this);
    try {
      writer.rollback();
    } catch (IOException | RuntimeException e) {
      LOG.warn("Could not clean up after an index writer; the next one will", e);
    } finally {
      merges.releaseAll();
    }
  }
}
