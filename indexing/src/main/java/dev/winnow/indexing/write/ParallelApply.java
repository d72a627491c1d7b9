package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.IngestThreads;
import dev.winnow.indexing.store.LogEntry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Feeds log entries to a session on several threads. The entries of one id go to one thread, in
 * order, so the outcome is that of applying them all in order. For one caller at a time.
 */
final class ParallelApply {
  /** Bounds the heap, however long the stretch of log. */
  private static final int CHUNK_BYTES = 1 << 20;

  private static final int ENTRY_BYTES = 128;

  /** A byte of metadata takes about as long to index as this many of text. */
  private static final int METADATA_WEIGHT = 4;

  /** And a byte of text about as long as this many of token vectors take to encode. */
  private static final int TOKEN_DISCOUNT = 4;

  private record Pending(String id, LogEntry entry) {}

  private final IndexSession session;
  private final IngestThreads threads;
  private final Map<ByteBuffer, ObjectNode> parsed;
  private final List<Pending> chunk = new ArrayList<>();
  private long heapBytes;

  /** Vectors do not count: here they are only copied, and are encoded when they are flushed. */
  private long workBytes;

  ParallelApply(IndexSession session, IngestThreads threads, Map<ByteBuffer, ObjectNode> parsed) {
    this.parsed = parsed;
    this.session = session;
    this.threads = threads;
  }

  /** Applies the entry by the time {@link #finish} returns. */
  void add(LogEntry entry) throws IOException {
    switch (entry) {
      case LogEntry.Put put -> {
        int text = put.text() == null ? 0 : put.text().length();
        int metadata = put.metadata() == null ? 0 : put.metadata().length;
        long tokens = put.tokens() == null ? 0 : put.tokens().bytes();
        workBytes += text + (long) METADATA_WEIGHT * metadata + tokens / TOKEN_DISCOUNT;
        hold(put.id(), put, text + metadata + tokens + (long) Float.BYTES * put.vector().length);
      }
      case LogEntry.Remove remove -> hold(remove.id(), remove, 0);
      case LogEntry.Clear clear -> {
        finish();
        session.apply(clear, parsed);
      }
      case LogEntry.Begin _, LogEntry.End _ -> {}
    }
  }

  private void hold(String id, LogEntry entry, long bytes) throws IOException {
    chunk.add(new Pending(id, entry));
    heapBytes += ENTRY_BYTES + id.length() + bytes;
    if (heapBytes >= CHUNK_BYTES) {
      finish();
    }
  }

  void finish() throws IOException {
    List<List<LogEntry>> parts =
        Stream.<List<LogEntry>>generate(ArrayList::new).limit(threads.parts(workBytes)).toList();
    for (Pending pending : chunk) {
      parts.get(Math.floorMod(pending.id.hashCode(), parts.size())).add(pending.entry);
    }
    chunk.clear();
    heapBytes = 0;
    workBytes = 0;
    threads.forEach(
        parts,
        part -> {
          for (LogEntry entry : part) {
            session.apply(entry, parsed);
          }
        });
    session.limitBuffers();
  }
}
