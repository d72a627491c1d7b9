package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.Activity;
import dev.winnow.indexing.merge.CollectionVectorsFormat;
import dev.winnow.indexing.merge.IngestThreads;
import dev.winnow.indexing.merge.WinnowMergePolicy;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.LogEntry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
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
 * Thread-safe, but an {@link Applier} runs only on behalf of the holder of the write lock.
 */
final class IndexSession {
  private static final Logger LOG = LoggerFactory.getLogger(IndexSession.class);

  /** The buffer that is flushed as one segment during a load, memory permitting. */
  private static final long MAX_FLUSH_BYTES = 64 << 20;

  /** Bounds the heap, however long the stretch of log. */
  private static final int CHUNK_BYTES = 1 << 20;

  private static final int ENTRY_BYTES = 128;

  /** A byte of metadata takes about as long to index as this many of text. */
  private static final int METADATA_WEIGHT = 4;

  /** And a byte of text about as long as this many of token vectors take to encode. */
  private static final int TOKEN_DISCOUNT = 4;

  private final String name;
  private final CollectionSpec settings;
  private final WriteThrottle throttle;
  private final IngestThreads threads;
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
  IndexSession(IndexHandle handle, DirectoryReader commit, Activity activity) throws IOException {
    name = handle.name;
    settings = handle.manifest().settings();
    CatalogResources shared = handle.shared;
    throttle = shared.throttle;
    threads = shared.ingest;
    merges = new WinnowMergePolicy(name, settings.dimensions(), shared.merges, activity::state);
    IndexWriterConfig config =
        new IndexWriterConfig(settings.analyzer().forIndexing(settings.analyzerVersion()))
            .setOpenMode(OpenMode.APPEND)
            .setIndexCommit(commit.getIndexCommit())
            .setCodec(DocumentLayout.codec(new CollectionVectorsFormat(settings)))
            // Vectors are page-aligned only in a file of their own.
            .setUseCompoundFile(false)
            .setCommitOnClose(false)
            // Or a thread that holds the write lock would help with a refresh's flushes.
            .setCheckPendingFlushUpdate(false)
            .setRAMBufferSizeMB(Math.min(throttle.bufferLimitBytes / (double) (1 << 20), 1024));
    merges.configure(config, handle.merges::incrementAndGet);
    writer = new IndexWriter(commit.directory(), config);
    throttle.sessions.add(this);
  }

  /**
   * Indexes log entries on several threads. The entries of one id go to one thread, in order, so
   * the outcome is that of applying them all in order. For one caller at a time.
   */
  final class Applier {
    /** Stores a record under the id, or without one removes it. */
    private record Pending(String id, LogEntry.@Nullable Put put) {}

    private final Map<ByteBuffer, ObjectNode> parsed;
    private final List<Pending> chunk = new ArrayList<>();
    private long heapBytes;

    /** Vectors do not count: here they are only copied, and are encoded when they are flushed. */
    private long workBytes;

    /** Metadata is parsed only if {@code parsed} lacks its bytes. */
    Applier(Map<ByteBuffer, ObjectNode> parsed) {
      this.parsed = parsed;
    }

    /** Applies the entry by the time {@link #finish} returns. */
    void add(LogEntry entry) throws IOException {
      switch (entry) {
        case LogEntry.Put put -> {
          int text = put.text() == null ? 0 : put.text().length();
          int metadata = put.metadata() == null ? 0 : put.metadata().length;
          long tokens = put.tokens() == null ? 0 : put.tokens().bytes();
          workBytes += text + (long) METADATA_WEIGHT * metadata + tokens / TOKEN_DISCOUNT;
          hold(new Pending(put.id(), put), text + metadata + tokens + settings.vectorBytes());
        }
        case LogEntry.Remove(String id) -> hold(new Pending(id, null), 0);
        case LogEntry.Clear _ -> {
          finish();
          clear();
        }
        case LogEntry.Begin _, LogEntry.End _ -> {}
      }
    }

    private void hold(Pending pending, long bytes) throws IOException {
      chunk.add(pending);
      heapBytes += ENTRY_BYTES + pending.id.length() + bytes;
      if (heapBytes >= CHUNK_BYTES) {
        finish();
      }
    }

    void finish() throws IOException {
      threads.split(
          workBytes,
          (part, parts) -> {
            for (Pending pending : chunk) {
              if (Math.floorMod(pending.id.hashCode(), parts) == part) {
                apply(pending);
              }
            }
            return true;
          });
      chunk.clear();
      heapBytes = 0;
      workBytes = 0;
      limitBuffers();
    }

    private void apply(Pending pending) throws IOException {
      LogEntry.Put put = pending.put;
      if (put == null) {
        writer.deleteDocuments(DocumentLayout.idTerm(pending.id));
        return;
      }
      byte[] json = put.metadata();
      ObjectNode metadata = json == null ? null : parsed.get(ByteBuffer.wrap(json));
      if (metadata == null && json != null) {
        metadata = StoredJson.readObject(json);
      }
      Document document =
          DocumentLayout.document(put.id(), put.vector(), settings.metric(), put.text(), metadata);
      if (put.tokens() != null) {
        DocumentLayout.addTokens(document, put.tokens(), settings);
      }
      writer.updateDocument(DocumentLayout.idTerm(put.id()), document);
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
  private void limitBuffers() {
    if (hasFullBuffer() && flushQueued.compareAndSet(false, true)) {
      threads.execute(this::flushLargestBuffer);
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
