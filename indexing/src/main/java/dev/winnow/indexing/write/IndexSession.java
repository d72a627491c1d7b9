package dev.winnow.indexing.write;

import dev.winnow.indexing.disk.StoreFailures;
import dev.winnow.indexing.files.IndexCommits;
import dev.winnow.indexing.log.LogEntry;
import dev.winnow.indexing.merge.BackgroundMerges;
import dev.winnow.indexing.merge.MergesThatFit;
import dev.winnow.indexing.merge.RecentReads;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.IndexWriterConfig.OpenMode;
import org.apache.lucene.index.MergePolicy;
import org.apache.lucene.store.AlreadyClosedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of one {@link IndexWriter}. It ends at the first failure of any kind, because after that
 * nobody can say what the writer holds; the next session starts from the last commit and the log.
 * Thread-safe, but only the holder of the write lock may {@link #apply}.
 */
public final class IndexSession {
  private static final Logger LOG = LoggerFactory.getLogger(IndexSession.class);

  /** Flushed segments stay too small for a graph, so that only merge threads build one. */
  private static final int MAX_BUFFERED_RECORDS = Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD - 1;

  private final CollectionSpec settings;
  private final IndexingMemory memory;
  private final BackgroundMerges merges;
  private final IndexWriter writer;
  private volatile @Nullable Throwable failure;

  /** Starts from an open commit, whose segments it shares; the caller closes that reader. */
  IndexSession(
      String name,
      CollectionSpec settings,
      DirectoryReader commit,
      CatalogResources shared,
      AtomicLong mergesFinished,
      RecentReads reads)
      throws IOException {
    this.settings = settings;
    memory = shared.memory();
    merges = new BackgroundMerges(name, shared.options().mergeThreads(), mergesFinished);
    IndexWriterConfig config =
        new IndexWriterConfig(DocumentLayout.analyzer())
            .setOpenMode(OpenMode.APPEND)
            .setIndexCommit(commit.getIndexCommit())
            .setCodec(DocumentLayout.codec(new Winnow1VectorsFormat(settings.bits())))
            // Vectors are page-aligned only in a file of their own.
            .setUseCompoundFile(false)
            .setCommitOnClose(false)
            .setMaxBufferedDocs(MAX_BUFFERED_RECORDS)
            .setRAMBufferSizeMB(Math.min(memory.bufferLimitBytes() / (double) (1 << 20), 1024))
            .setMergePolicy(new MergesThatFit(shared.disk()::spareBytes, reads::any))
            .setMergeScheduler(merges)
            .setMaxFullFlushMergeWaitMillis(0)
            // Opening a segment loads its codes, graph and ids. Having a warmer at all makes the
            // merge thread do that, where otherwise the next refresh would.
            .setMergedSegmentWarmer(_ -> {});
    writer = new IndexWriter(commit.directory(), config);
  }

  void apply(LogEntry entry) throws IOException {
    switch (entry) {
      case LogEntry.Put(String id, float[] vector, String text, byte[] metadata) ->
          writer.updateDocument(
              DocumentLayout.idTerm(id),
              DocumentLayout.document(
                  id,
                  vector,
                  settings.metric(),
                  text,
                  metadata == null ? null : StoredJson.readObject(metadata)));
      case LogEntry.Remove(String id) -> writer.deleteDocuments(DocumentLayout.idTerm(id));
      case LogEntry.Clear _ -> writer.deleteAll();
    }
  }

  /** Commits at least every entry before this generation of the log. One thread at a time. */
  void commit(long logGeneration) throws IOException {
    IndexCommits.commit(writer, logGeneration);
  }

  boolean hasUncommittedChanges() {
    return writer.hasUncommittedChanges();
  }

  DirectoryReader openReader() throws IOException {
    return DirectoryReader.open(writer);
  }

  /** Merges to one segment without deleted records, and waits for that. */
  public void mergeAll() throws IOException {
    try {
      writer.forceMerge(1);
    } catch (IOException e) {
      // Deleting every record aborts the merge, and leaves none of what it was to drop.
      if (!isHealthy() || StoreFailures.cause(e, MergePolicy.MergeAbortedException.class) == null) {
        fail(e); // The merge thread is about to do the same, but the caller may be quicker.
        throw e;
      }
    }
  }

  /** Starts the merges that are due, and those that are worth making only between loads. */
  void startMerges() throws IOException {
    writer.maybeMerge();
  }

  /** Holds the caller back while merges are behind. */
  void awaitMerges() {
    if (!merges.awaitCapacity(this::hasPendingMerges, IndexingMemory.PATIENCE)) {
      throw new StoreException.Busy("writes arrive faster than they can be merged; retry shortly");
    }
  }

  private boolean hasPendingMerges() {
    return isHealthy() && writer.hasPendingMerges();
  }

  public int mergesRunning() {
    return merges.mergeThreadCount();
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

  void fail(Throwable cause) {
    if (failure == null) {
      failure = cause;
    }
  }

  /** What ended this session, if anything has gone wrong. */
  public @Nullable Throwable failure() {
    Throwable tragedy = writer.getTragicException();
    return tragedy != null ? tragedy : failure;
  }

  boolean isHealthy() {
    return failure() == null && writer.isOpen();
  }

  /** Aborts merges and drops all that is not committed. Open readers go on working. */
  void end() {
    memory.forget(this);
    try {
      writer.rollback();
    } catch (IOException | RuntimeException e) {
      LOG.warn("Could not clean up after an index writer; the next one will", e);
    }
  }
}
