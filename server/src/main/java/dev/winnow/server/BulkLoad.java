package dev.winnow.server;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.write.RecordCheck;
import dev.winnow.server.BulkRecords.Accepted;
import dev.winnow.server.BulkRecords.Entry;
import dev.winnow.server.BulkRecords.Refused;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Applies one bulk body, on the request's thread. The ingest threads help to parse it.
 *
 * <pre>
 * socket ──► lines ──► parse, side by side ──► batch ──► collection.write ──► tally
 * </pre>
 *
 * <p>A batch holds whole lines, and is written when it is full, when the memory budget is spent, or
 * when the client has nothing more just yet. So a slow feed is applied line by line, and a fast one
 * shares one fsync between many lines. While a write is slow the socket is not read, which holds
 * the client back.
 *
 * <p>Lines and the batch are charged to the bulk budget, and released before any wait for the
 * client or the budget, so that a stalled request cannot block the others. The buffer of a line
 * that is still arriving must outlast such waits, so it is charged to the request memory instead.
 */
final class BulkLoad {
  /** The most heap that a byte of JSON turns into, as in {@code [{},{},...]}. */
  private static final int WORST_EXPANSION = 32;

  /** Lines are parsed once this much has arrived: enough to share among threads, in little heap. */
  private static final int PARSE_BYTES = 512 << 10;

  /** Charged for each line besides its bytes, so that the budget bounds blank lines too. */
  private static final int LINE_BYTES = 8;

  /** The same for token vectors, which are all that a line holds beyond its first mebibyte. */
  private static final int TOKEN_EXPANSION = 5;

  /** A line as it arrived; without its bytes if there were too many. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or hashed.
  private record Line(long number, byte @Nullable [] utf8) {}

  private record Pending(long line, Entry entry) {}

  private final Exchange exchange;
  private final BulkTally tally;
  private final MemoryBudget.Lease memory;
  private final ServerMetrics metrics;
  private @Nullable VectorCollection collection;
  private List<Line> unparsed = new ArrayList<>();
  private long unparsedBytes;
  private List<Pending> batch = new ArrayList<>();
  private long batchBytes;
  private long lastLine;
  private boolean wrote;

  BulkLoad(
      Exchange exchange, MemoryBudget.Lease memory, ServerMetrics metrics, boolean autoCreate) {
    this.exchange = exchange;
    this.tally = exchange.tally();
    this.memory = memory;

    this.metrics = metrics;
    this.collection = autoCreate ? existingCollection() : exchange.collection();
  }

  /** Applies every whole line that arrives, even if the body then turns out to be broken. */
  void apply(InputStream body) throws IOException {
    exchange.input.beforeWaiting(this::writeBatch);
    boolean tokens = collection == null || collection.settings().tokenDimensions() > 0;
    int maxLineBytes = tokens ? BulkLines.MAX_TOKEN_LINE_BYTES : BulkLines.MAX_LINE_BYTES;
    try {
      for (var lines = new BulkLines(body, maxLineBytes, exchange::reserve); lines.advance(); ) {
        exchange.input.resetAllowance();
        add(lines);
      }
    } finally {
      writeBatch();
    }
  }

  /** Makes what was applied visible to searches. */
  void refresh() {
    if (wrote && collection != null) {
      collection.refresh();
    }
  }

  private @Nullable VectorCollection existingCollection() {
    return exchange.catalog().find(exchange.name()).orElse(null);
  }

  private void add(BulkLines lines) {
    long bytes = (long) LINE_BYTES + (lines.isTooLong() ? 0 : lines.length());
    long beyond = Math.max(0, bytes - LINE_BYTES - BulkLines.MAX_LINE_BYTES);
    long heap = WORST_EXPANSION * (bytes - beyond) + TOKEN_EXPANSION * beyond;
    if (!memory.tryResize(batchBytes + WORST_EXPANSION * unparsedBytes + heap)) {
      parse();
      if (!memory.tryResize(batchBytes + heap)) {
        writeBatch();
        memory.resize(heap);
      }
    }
    unparsed.add(new Line(lines.number(), lines.isTooLong() ? null : lines.bytes()));
    unparsedBytes += bytes;
    if (unparsedBytes >= PARSE_BYTES) {
      parse();
    }
    if (batchBytes >= VectorCollection.BATCH_BYTES) {
      writeBatch();
    }
  }

  /** Moves the lines that have arrived into the batch. */
  private void parse() {
    List<Line> taken = unparsed;
    long bytes = unparsedBytes;
    unparsed = new ArrayList<>();
    unparsedBytes = 0;
    List<List<Entry>> parsed =
        exchange.catalog().ingestThreads().map(taken, bytes, BulkLoad::records);
    for (int i = 0; i < taken.size(); i++) {
      lastLine = taken.get(i).number;
      for (Entry entry : parsed.get(i)) {
        batch.add(new Pending(lastLine, entry));
        batchBytes += entry.heapBytes();
      }
    }
  }

  private static List<Entry> records(Line line) {
    if (line.utf8 == null) {
      return List.of(BulkRecords.TOO_LONG);
    }
    try (JsonInput json = new JsonInput(line.utf8, 0, line.utf8.length, Integer.MAX_VALUE)) {
      if (line.utf8.length > BulkLines.MAX_LINE_BYTES) {
        json.limitLength(BulkLines.MAX_LINE_BYTES);
      }
      return BulkRecords.read(json);
    }
  }

  private void writeBatch() {
    parse();
    // A write can take long, so what parsing did not need goes back to the budget first.
    var _ = memory.tryResize(batchBytes);
    // The batch is given up first, so that one that fails is neither tried again nor counted.
    List<Pending> taken = batch;
    long through = lastLine;
    batch = new ArrayList<>();
    batchBytes = 0;
    lastLine = 0;
    write(taken);
    if (through > 0) {
      tally.appliedThrough(through);
    }
    memory.resize(0);
  }

  private void write(List<Pending> pending) {
    List<Change> writes = new ArrayList<>(pending.size());
    List<Integer> positions = new ArrayList<>(pending.size());
    for (int i = 0; i < pending.size(); i++) {
      if (pending.get(i).entry instanceof Accepted record) {
        Refused refusal = collection == null ? applyToMissingCollection(record) : null;
        if (refusal != null) {
          refuse(pending, i, refusal);
        } else if (collection != null) {
          writes.add(record.write());
          positions.add(i);
        }
      }
    }
    if (collection != null && !writes.isEmpty()) {
      WriteResult result = collection.write(writes);
      wrote = true;
      tally.add(result);
      metrics.of(collection.name()).written(result.upserted(), result.updated(), result.deleted());
      for (WriteResult.Failure failure : result.failures()) {
        refuse(
            pending, positions.get(failure.index()), new Refused(failure.id(), failure.detail()));
      }
    }
    for (Pending each : pending) {
      if (each.entry instanceof Refused refusal) {
        tally.refuse(each.line, refusal.id(), refusal.detail());
        if (collection != null) {
          metrics.of(collection.name()).recordRefused();
        }
      }
    }
  }

  private static void refuse(List<Pending> pending, int position, Refused refusal) {
    pending.set(position, new Pending(pending.get(position).line, refusal));
  }

  /** The first valid upsert creates the collection. Until then there is nothing to change. */
  private @Nullable Refused applyToMissingCollection(Accepted record) {
    Change write = record.write();
    collection = existingCollection();
    if (collection != null) {
      return null;
    }
    return switch (write) {
      case Change.Delete _ -> null;
      case Change.Update _ ->
          new Refused(write.id(), "there is no such record to update; upsert it first");
      case Change.Upsert upsert -> {
        try {
          record.requirePlausibleVector();
          collection = exchange.collectionOrNew(RecordCheck.inferSettings(upsert));
          yield null;
        } catch (InvalidInputException | Problem e) {
          yield new Refused(write.id(), String.valueOf(e.getMessage()));
        }
      }
    };
  }
}
