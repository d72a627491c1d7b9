package dev.winnow.loader;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.Refresh;
import dev.winnow.client.WinnowClient;
import dev.winnow.loader.rows.BadRowException;
import dev.winnow.loader.rows.RowReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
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

  private record Request(RowBatch batch, Future<List<Refusal>> refusals) {}

  private final RowReader reader;
  private final LoadOptions options;
  private final Sender sender;
  private final TargetCollection target;
  private final Checkpoint checkpoint;
  private final RefusedRows refused;
  private final StoredSample sample;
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
    this.sample = new StoredSample(start.sample());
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
      RowBatch batch = RowBatch.read(reader, DRY_RUN_ROWS);
      for (RowBatch.Line line : batch.lines) {
        lines.accept(
            JsonMapper.shared().writeValueAsString(line.row().toBulkLine(vector -> vector)));
      }
      batch.unreadable.forEach(refusal -> options.notes.accept("would refuse " + refusal));
      if (batch.failure != null) {
        throw batch.failure;
      }
      if (batch.size() == 0) {
        throw new IOException(reader.place().file() + ": there are no rows to load");
      }
      return batch.unreadable.isEmpty();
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
    if (saved != null && target.holds(new StoredSample(saved.sample()))) {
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
      throw new IOException(reader.place().file() + ": there are no rows to load");
    }
    checkpoint.delete();
    LoadProgress result = progress(1);
    if (firstRow == 0) {
      target.noteReplacements(loaded);
    }
    return result;
  }

  private void sendAll(ExecutorService threads) throws IOException, InterruptedException {
    RowBatch batch = RowBatch.read(reader, options.batchRows);
    while (true) {
      // One batch is read ahead, to know which request may be the last and must refresh.
      RowBatch next = batch.isLast ? null : RowBatch.read(reader, options.batchRows);
      boolean refreshes = next == null || next.lines.isEmpty();
      RowBatch current = batch;
      target.prepareFor(current, reader.declaredDistance());
      while (inFlight.size() >= (refreshes ? 1 : options.concurrency)
          || inFlight.stream().anyMatch(request -> request.batch.sharesAnIdWith(current))) {
        finishOldest();
      }
      Refresh refresh = refreshes ? Refresh.NOW : Refresh.LATER;
      inFlight.add(new Request(current, threads.submit(() -> sender.send(current, refresh))));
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
    List<Refusal> refusals = new ArrayList<>(request.batch.unreadable);
    try {
      refusals.addAll(request.refusals.get());
    } catch (ExecutionException e) {
      throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
    }
    refusals.sort(Comparator.comparingLong(Refusal::number));
    refusals.stream()
        .limit(Math.max(0, REFUSALS_SHOWN - refused.count()))
        .forEach(refusal -> options.notes.accept("refused " + refusal));
    refused.add(refusals);
    loaded += request.batch.size() - refusals.size();
    rowsDone = request.batch.endRow;
    sample.add(request.batch, refusals);
    checkpoint.save(
        new Checkpoint.State(rowsDone, refused.count(), refused.file(), sample.hashes()));
    options.progress.accept(progress(request.batch.endShare));
    if (firstRow == 0 && loaded == 0 && rowsDone >= MAX_LEADING_REFUSALS && !request.batch.isLast) {
      throw new IOException("every row so far was refused, the last at " + refusals.getLast());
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
