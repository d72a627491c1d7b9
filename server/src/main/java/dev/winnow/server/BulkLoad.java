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

  private final Exchange exchange;
  private final BulkTally tally;
  private final MemoryBudget.Lease memory;
  private @Nullable VectorCollection collection;
  private List<Line> unparsed = new ArrayList<>();
  private long unparsedBytes;
  private List<Entry> batch = new ArrayList<>();
  private long batchBytes;
  private long lastLine;
  private boolean wrote;

  private BulkLoad(Exchange exchange, MemoryBudget.Lease memory) {
    this.exchange = exchange;
    this.tally = exchange.tally();
    this.memory = memory;
    this.collection = exchange.service.autoCreate ? existingCollection() : exchange.collection();
  }

  /** The handler of {@code /bulk}. */
  static JsonObject run(Exchange exchange) throws IOException {
    try (InputStream body = exchange.decodedBody();
        MemoryBudget.Lease memory = exchange.service.capacity.bulkMemory.lease()) {
      BulkLoad load = new BulkLoad(exchange, memory);
      try {
        load.apply(body);
      } finally {
        // A failed request also reports the lines it applied, so searches must see those too.
        memory.resize(0);
        if (exchange.wantsRefresh() && load.wrote && load.collection != null) {
          load.collection.refresh();
        }
      }
    }
    exchange.tally().requireNoRefusals();
    return exchange.tally();
  }

  /** Applies every whole line that arrives, even if the body then turns out to be broken. */
  private void apply(InputStream body) throws IOException {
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
        exchange
            .catalog()
            .ingestThreads()
            .map(taken, bytes, line -> BulkRecords.read(line.number, line.utf8));
    for (int i = 0; i < taken.size(); i++) {
      lastLine = taken.get(i).number;
      for (Entry entry : parsed.get(i)) {
        batch.add(entry);
        batchBytes += entry.heapBytes();
      }
    }
  }

  private void writeBatch() {
    parse();
    // A write can take long, so what parsing did not need goes back to the budget first.
    var _ = memory.tryResize(batchBytes);
    // The batch is given up first, so that one that fails is neither tried again nor counted.
    List<Entry> taken = batch;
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

  private void write(List<Entry> pending) {
    List<Change> writes = new ArrayList<>(pending.size());
    List<Integer> positions = new ArrayList<>(pending.size());
    for (int i = 0; i < pending.size(); i++) {
      if (pending.get(i) instanceof Accepted record) {
        Refused refusal = collection == null ? applyToMissingCollection(record) : null;
        if (refusal != null) {
          pending.set(i, refusal);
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
      exchange
          .service
          .metrics
          .of(collection.name())
          .written(result.upserted(), result.updated(), result.deleted());
      for (WriteResult.Failure failure : result.failures()) {
        int at = positions.get(failure.index());
        pending.set(at, new Refused(pending.get(at).line(), failure.id(), failure.detail()));
      }
    }
    for (Entry each : pending) {
      if (each instanceof Refused refusal) {
        tally.refuse(refusal);
        if (collection != null) {
          exchange.service.metrics.of(collection.name()).recordRefused();
        }
      }
    }
  }

  /** The first valid upsert creates the collection. Until then there is nothing to change. */
  private @Nullable Refused applyToMissingCollection(Accepted record) {

    collection = existingCollection();
    if (collection != null) {
      return null;
    }
    return switch (record.write()) {
      case Change.Delete _ -> null;
      case Change.Update _ -> record.refused("there is no such record to update; upsert it first");
      case Change.Upsert upsert -> {
        try {
          record.requirePlausibleVector();
          collection = exchange.collectionOrNew(RecordCheck.inferSettings(upsert));
          yield null;
        } catch (InvalidInputException | Problem e) {
          yield record.refused(String.valueOf(e.getMessage()));
        }
      }
    };
  }
}
