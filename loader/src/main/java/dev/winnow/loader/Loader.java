package dev.winnow.loader;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.Refresh;
import dev.winnow.client.WinnowClient;
import dev.winnow.loader.rows.BadRowException;
import dev.winnow.loader.rows.Row;
import dev.winnow.loader.rows.RowReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import tools.jackson.databind.json.JsonMapper;

/**
 * Loads files into a collection, in constant memory. The calling thread reads the next batch while
 * earlier ones are under way. Of two rows with one id, the later wins.
 */
public final class Loader {
  public static final int DRY_RUN_ROWS = 10;

  private static final int REFUSALS_SHOWN = 5;

  /**
   * If this many rows are refused before one is stored, the whole input is wrong and the load
   * stops.
   */
  private static final int MAX_LEADING_REFUSALS = 1000;

  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  /** The server plans its merges anew about once a second, and room may have come by then. */
  private static final int MAX_BLOCKED_POLLS = 10;

  private record Request(RowBatch batch, Future<List<Row>> stored) {}

  private final RowReader reader;
  private final LoadOptions options;
  private final Sender sender;
  private final TargetCollection target;
  private final Checkpoint checkpoint;
  private final RefusedRows refused;
  private final Map<String, Integer> sample;
  private final long firstRow;
  private final Queue<Request> inFlight = new ArrayDeque<>();
  private final long startNanos = System.nanoTime();
  private final double startShare;
  private long rowsDone;
  private long loaded;

  /** Finds where to start, and moves the reader there. */
  private Loader(RowReader reader, WinnowClient client, String name, LoadOptions options)
      throws IOException, InterruptedException {
    this.reader = reader;
    this.options = options;
    CollectionClient collection = client.collection(name);
    this.sender = new Sender(collection, options.retryTimeout, options.notes);
    this.target = new TargetCollection(collection, sender, options);
    this.checkpoint = Checkpoint.of(client.url() + " " + name, reader.files(), options);
    Checkpoint.State start = start();
    skip(reader, start.rows());
    this.refused = new RefusedRows(start);
    this.sample = new LinkedHashMap<>(start.sample());
    this.firstRow = reader.rowsRead();
    this.rowsDone = firstRow;
    this.startShare = firstRow == 0 ? 0 : reader.progress();
  }

  /**
   * Runs a load to its end, creating the collection if it is missing. A refused row does not stop
   * it. On return, what was stored is on disk and visible to searches.
   *
   * @throws IOException if the load stops early; the message says why, and how to continue
   * @throws dev.winnow.client.WinnowException if the server cannot be used at all
   */
  public static LoadProgress load(WinnowClient client, String collectionName, LoadOptions options)
      throws IOException, InterruptedException {
    try (RowReader reader = RowReader.open(options.files, options.records, options.reading)) {
      checkRefusedFile(reader, options);
      return new Loader(reader, client, collectionName, options).run();
    }
  }

  /**
   * Shows how a load would read its first rows, without a server. Gives {@code lines} each record
   * as a line of a bulk request, and notes the unreadable rows.
   *
   * @return whether all of these rows could be read
   */
  public static boolean dryRun(LoadOptions options, Consumer<String> lines) throws IOException {
    try (RowReader reader = RowReader.open(options.files, options.records, options.reading)) {
      skip(reader, options.skippedRows);
      RowBatch batch = new RowBatch(reader, DRY_RUN_ROWS);
      for (Row row : batch.rows) {
        lines.accept(JsonMapper.shared().writeValueAsString(row.toBulkLine(vector -> vector)));
      }
      batch.refusals.values().forEach(e -> options.notes.accept("would refuse " + e.getMessage()));
      if (batch.failure != null) {
        throw batch.failure;
      }
      if (reader.rowsRead() == options.skippedRows) {
        throw new IOException(reader.name() + ": there are no rows to load");
      }
      return batch.refusals.isEmpty();
    }
  }

  /**
   * Returns once no record waits for a graph.
   *
   * @param options say how long to bear with a busy server
   * @param status is told what remains
   * @throws IOException if the server lacks the disk or memory to merge
   */
  public static void awaitGraphs(
      CollectionClient collection, LoadOptions options, Consumer<String> status)
      throws IOException, InterruptedException {
    Sender sender = new Sender(collection, options.retryTimeout, status);
    int blockedPolls = 0;
    while (true) {
      CollectionInfo info = sender.refresh();
      if (info.awaitingGraph() == 0) {
        return;
      }
      String waiting =
          String.format(Locale.ROOT, "%,d records wait for a graph", info.awaitingGraph());
      blockedPolls = info.mergesBlocked() ? blockedPolls + 1 : 0;
      if (blockedPolls == MAX_BLOCKED_POLLS) {
        throw new IOException(
            waiting
                + ", but the server lacks the free disk or memory to merge them. They are stored"
                + " and searchable, and merging goes on once there is room");
      }
      status.accept(waiting);
      Thread.sleep(POLL_INTERVAL);
    }
  }

  private static void checkRefusedFile(RowReader reader, LoadOptions options) throws IOException {
    Path file = options.refusedFile;
    if (file != null && Files.exists(file)) {
      for (Path input : reader.files()) {
        if (Files.exists(input) && Files.isSameFile(input, file)) {
          throw new IOException(file + " is being loaded, so it cannot take the refused rows");
        }
      }
    }
  }

  private Checkpoint.State start() throws InterruptedException {
    Checkpoint.State saved = options.resumes ? checkpoint.read() : null;
    if (saved != null && target.holds(saved)) {
      options.notes.accept("resuming after " + saved.rows() + " rows");
      Path refusedFile = saved.refused() > 0 ? saved.refusedFile() : options.refusedFile;
      return new Checkpoint.State(saved.rows(), saved.refused(), refusedFile, saved.sample());
    }
    if (options.resumes) {
      options.notes.accept(
          saved == null
              ? "there is no unfinished load of these files to resume; starting anew"
              : "the collection no longer has the rows that were loaded; starting anew");
    }
    return new Checkpoint.State(options.skippedRows, 0, options.refusedFile, Map.of());
  }

  private static void skip(RowReader reader, long rows) throws IOException {
    while (reader.rowsRead() < rows) {
      try {
        if (reader.next() == null) {
          throw new IOException(
              "cannot skip %d rows: there are only %d".formatted(rows, reader.rowsRead()));
        }
      } catch (BadRowException _) {
        // The run that first met this row reported it.
      }
    }
  }

  private LoadProgress run() throws IOException, InterruptedException {
    try (refused;
        ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      try {
        sendAll(threads);
      } catch (IOException | RuntimeException e) {
        if (rowsDone == firstRow) {
          throw e;
        }
        throw new IOException(e.getMessage() + ". " + howToContinue(), e);
      } finally {
        threads.shutdownNow();
      }
    }
    if (rowsDone == 0) {
      throw new IOException(reader.name() + ": there are no rows to load");
    }
    checkpoint.delete();
    LoadProgress result = progress(1);
    if (firstRow == 0) {
      target.noteReplacements(loaded);
    }
    return result;
  }

  private void sendAll(ExecutorService threads) throws IOException, InterruptedException {
    RowBatch batch = new RowBatch(reader, options.batchRows);
    while (true) {
      // One batch is read ahead, to know which request may be the last and must refresh.
      RowBatch next = batch.isLast ? null : new RowBatch(reader, options.batchRows);
      boolean refreshes = next == null || next.rows.isEmpty();
      RowBatch current = batch;
      target.prepareFor(current, reader.declaredDistance());
      while (inFlight.size() >= (refreshes ? 1 : options.concurrency)
          || inFlight.stream()
              .anyMatch(other -> !Collections.disjoint(other.batch.ids, current.ids))) {
        finishOldest();
      }
      Refresh refresh = refreshes ? Refresh.NOW : Refresh.LATER;
      inFlight.add(new Request(current, threads.submit(() -> current.send(sender, refresh))));
      if (next == null) {
        break;
      }
      batch = next;
    }
    while (!inFlight.isEmpty()) {
      finishOldest();
    }
    if (batch.failure != null) {
      throw batch.failure;
    }
  }

  private void finishOldest() throws IOException, InterruptedException {
    Request request = inFlight.remove();
    List<Row> stored;
    try {
      stored = request.stored.get();
    } catch (ExecutionException e) {
      throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
    }
    List<BadRowException> refusals = List.copyOf(request.batch.refusals.values());
    refusals.stream()
        .limit(Math.max(0, REFUSALS_SHOWN - refused.count()))
        .forEach(refusal -> options.notes.accept("refused " + refusal.getMessage()));
    refused.add(refusals);
    loaded += stored.size();
    rowsDone = request.batch.endRow;
    Checkpoint.sample(stored, sample);
    checkpoint.save(new Checkpoint.State(rowsDone, refused.count(), refused.file(), sample));
    options.progress.accept(progress(request.batch.endShare));
    if (firstRow == 0 && loaded == 0 && rowsDone >= MAX_LEADING_REFUSALS && !request.batch.isLast) {
      throw new IOException(
          "every row so far was refused, the last at " + refusals.getLast().getMessage());
    }
  }

  private LoadProgress progress(double share) {
    long nanos = System.nanoTime() - startNanos;
    // False for NaN too.
    boolean canEstimate = share > startShare;
    return new LoadProgress(
        loaded,
        refused.count(),
        refused.file(),
        share,
        Duration.ofNanos(nanos),
        canEstimate ? Duration.ofNanos((long) (nanos * (1 - share) / (share - startShare))) : null);
  }

  private String howToContinue() {
    String refusals =
        refused.count() == 0
            ? ""
            : " (%d refused, in %s)".formatted(refused.count(), refused.file());
    return "The first %d rows are done%s; to continue, add %s--skip %d"
        .formatted(
            rowsDone,
            refusals,
            checkpoint.isKept() ? "--resume or, if the files change, " : "",
            rowsDone);
  }
}
