package dev.winnow.loadgen.traffic;

import static dev.winnow.loadgen.Text.format;
import static dev.winnow.loadgen.Text.number;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.Refresh;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.WinnowException;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Upserts beside the searches, on a thread of its own, until it is closed.
 *
 * <p>It exports some of the collection's records and writes them repeatedly, either into a scratch
 * collection that it drops at the end or back where they came from. Either way the searched
 * records, and so the truth, stay as they were.
 */
final class WriteStream implements AutoCloseable {
  private static final int MAX_SAMPLE_CHARS = 64 << 20;
  private static final int MAX_BATCH_RECORDS = 1000;
  private static final int BATCHES_PER_SECOND = 10;
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final CollectionClient target;
  private final boolean scratch;
  private final List<String> lines;
  private final double rate;
  private final Consumer<String> warn;
  private final Thread writer = Thread.ofPlatform().daemon().name("writes").unstarted(this::write);
  private final Thread onExit = new Thread(this::stop);
  private final long start;
  private volatile boolean stopping;
  private final AtomicLong written = new AtomicLong();
  private final AtomicLong failed = new AtomicLong();

  /** Records written and refused over the stream's whole life, warm-up included. */
  record Totals(long records, long errors, double throughput, boolean inPlace) {}

  WriteStream(
      WinnowClient server, CollectionInfo info, LoadgenOptions options, Consumer<String> warn)
      throws InterruptedException {
    this.rate = options.writeRate;
    this.warn = warn;
    scratch = !options.writeInPlace;
    lines = within(TIMEOUT, () -> sample(server.collection(info.name())));
    target = server.collection(scratch ? "loadgen-" + UUID.randomUUID() : info.name());
    if (scratch) {
      target.create(info.settings());
    }
    start = System.nanoTime();
    Runtime.getRuntime().addShutdownHook(onExit);
    writer.start();
  }

  /** Stops after the bulk in progress, which counts. Warns if the rate asked for was missed. */
  Totals finish() throws InterruptedException {
    stopWriter();
    double achieved = written.get() * 1e9 / (System.nanoTime() - start);
    if (failed.get() == 0 && achieved < 0.9 * rate) {
      warn.accept(
          format("The server took %s writes a second, not %s.", number(achieved), number(rate)));
    }
    return new Totals(written.get(), failed.get(), achieved, !scratch);
  }

  @Override
  public void close() {
    stop();
    Runtime.getRuntime().removeShutdownHook(onExit);
  }

  private void stopWriter() throws InterruptedException {
    stopping = true;
    if (!writer.join(TIMEOUT)) {
      writer.interrupt();
    }
  }

  private void stop() {
    boolean interrupted = Thread.interrupted();
    try {
      // A bulk that is still on its way would create the scratch collection again after the drop.
      stopWriter();
      if (scratch) {
        within(TIMEOUT, Executors.callable(target::drop));
      }
    } catch (InterruptedException | WinnowException | IllegalStateException e) {
      interrupted |= e instanceof InterruptedException;
      if (scratch) {
        warn.accept("Delete the scratch collection " + target.name() + ": " + e.getMessage());
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void write() {
    int batch = Math.clamp(Math.round(rate / BATCHES_PER_SECOND), 1, MAX_BATCH_RECORDS);
    long sent = 0;
    while (sent == 0 || !stopping) {
      long wait = start + (long) (sent * 1e9 / rate) - System.nanoTime();
      if (wait > 0) {
        LockSupport.parkNanos(Math.min(wait, 100_000_000));
        continue;
      }
      StringBuilder body = new StringBuilder();
      for (int i = 0; i < batch; i++) {
        body.append(lines.get((int) (sent++ % lines.size()))).append('\n');
      }
      try {
        target.bulk(new ByteArrayInputStream(body.toString().getBytes(UTF_8)), Refresh.NOW);
        written.addAndGet(batch);
      } catch (WinnowException e) {
        if (failed.getAndAdd(batch) == 0) {
          warn.accept("The first write error: " + e.getMessage());
        }
      }
    }
  }

  private static List<String> sample(CollectionClient source) throws IOException {
    List<String> lines = new ArrayList<>();
    try (var export = new BufferedReader(new InputStreamReader(source.export(), UTF_8))) {
      long chars = 0;
      for (String line; chars < MAX_SAMPLE_CHARS && (line = export.readLine()) != null; ) {
        lines.add(line);
        chars += line.length();
      }
    }
    if (lines.isEmpty()) {
      throw new IOException("the collection has no records to write");
    }
    return lines;
  }

  /** The client sets no timeout on exports and drops, but a load test must end. */
  private static <T> T within(Duration limit, Callable<T> call) throws InterruptedException {
    FutureTask<T> task = new FutureTask<>(call);
    Thread.ofPlatform().daemon().start(task);
    try {
      return task.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new IllegalStateException(cause.getMessage(), e);
    } catch (TimeoutException e) {
      throw new IllegalStateException("no reply within " + limit.toSeconds() + " s", e);
    } finally {
      task.cancel(true);
    }
  }
}
