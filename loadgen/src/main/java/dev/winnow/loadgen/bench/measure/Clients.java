package dev.winnow.loadgen.bench.measure;

import dev.winnow.loadgen.bench.OpenIndex.Hits;
import dev.winnow.loadgen.bench.measure.QuerySamples.Sample;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ThreadIo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Sends timed queries from a number of threads, of which the caller is one.
 *
 * <p>Eviction must not overlap a timed query. So where pages are cold the clients go in volleys:
 * they start together, send one query each, and wait while the regime is restored. When all is hot
 * there is nothing to restore, and they run freely.
 */
public final class Clients implements AutoCloseable {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final int count;
  private final Workload workload;
  private final Workers workers;
  private final ExecutorService others = Executors.newCachedThreadPool();

  public Clients(int count, Workload workload, Workers workers) {
    this.count = count;
    this.workload = workload;
    this.workers = workers;
  }

  public int count() {
    return count;
  }

  /** Runs positions {@code from} up to {@code to} of the endlessly repeated queries. */
  public void run(Contender contender, int from, int to, QuerySamples into) {
    int step = contender.residency().coldPercent() == 0 ? to - from : count;
    for (int first = from; first < to; first += step) {
      long cpu = workers.cpuNanos();
      long read = ThreadIo.ofProcess().bytesRead();
      List<Sample> samples = volley(contender, first, Math.min(to, first + step));
      into.add(
          samples,
          workers.cpuNanos() - cpu,
          (ThreadIo.ofProcess().bytesRead() - read) / PageCache.pageSize());
      contender.residency().restore();
    }
  }

  private List<Sample> volley(Contender contender, int from, int to) {
    int clients = Math.min(count, to - from);
    Phaser start = new Phaser(clients);
    AtomicInteger next = new AtomicInteger(from + clients);
    List<CompletableFuture<List<Sample>>> running = new ArrayList<>();
    for (int c = 1; c < clients; c++) {
      int first = from + c;
      running.add(
          CompletableFuture.supplyAsync(() -> send(contender, start, first, next, to), others));
    }
    List<Sample> samples = send(contender, start, from, next, to);
    running.forEach(client -> samples.addAll(client.join()));
    return samples;
  }

  private List<Sample> send(
      Contender contender, Phaser start, int first, AtomicInteger next, int end) {
    List<Sample> samples = new ArrayList<>();
    start.arriveAndAwaitAdvance();
    for (int position = first; position < end; position = next.getAndIncrement()) {
      samples.add(time(contender, position % workload.queryCount()));
    }
    return samples;
  }

  private Sample time(Contender contender, int query) {
    float[] vector = workload.query(query);
    try {
      long cpu = THREADS.getCurrentThreadCpuTime();
      long start = System.nanoTime();
      Hits hits = contender.variant().searcher().search(vector, workload.k(), contender.setting());
      long nanos = System.nanoTime() - start;
      cpu = THREADS.getCurrentThreadCpuTime() - cpu;
      return new Sample(
          query, nanos, cpu, workload.truth().found(query, hits.rows()), hits.wastedPages());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    others.close();
  }
}
