package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.OpenIndex.Hits;
import dev.winnow.loadgen.bench.QuerySamples.Sample;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ThreadIo;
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
 * <p>Eviction must not overlap a timed query. So where pages are cold the clients go in batches:
 * they start together, send one query each, and wait while the regime is restored. When all is hot
 * there is nothing to restore, and they run freely.
 */
final class Clients implements AutoCloseable {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final int count;
  private final Workload workload;
  private final ExecutorService others = Executors.newCachedThreadPool();

  /** An engine, run in one way at one setting, with what holds its index in the regime. */
  record Contender(
      String engine, OpenIndex.Variant variant, OpenIndex.Setting setting, Residency residency) {}

  Clients(int count, Workload workload) {
    this.count = count;
    this.workload = workload;
  }

  int count() {
    return count;
  }

  /** Runs positions {@code from} up to {@code to} of the endlessly repeated queries. */
  void run(Contender contender, int from, int to, QuerySamples into) {
    int step = contender.residency().coldPercent() == 0 ? to - from : count;
    for (int first = from; first < to; first += step) {
      long cpu = workload.workers().cpuNanos();
      long read = ThreadIo.ofProcess().bytesRead();
      List<Sample> samples = batch(contender, first, Math.min(to, first + step));
      into.add(
          samples,
          workload.workers().cpuNanos() - cpu,
          (ThreadIo.ofProcess().bytesRead() - read) / PageCache.pageSize());
      contender.residency().restore();
    }
  }

  private List<Sample> batch(Contender contender, int from, int to) {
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
    long cpu = THREADS.getCurrentThreadCpuTime();
    long start = System.nanoTime();
    Hits hits = workload.search(contender.variant().searcher(), query, contender.setting());
    long nanos = System.nanoTime() - start;
    cpu = THREADS.getCurrentThreadCpuTime() - cpu;
    int found = workload.truth().found(query, hits.rows());
    return new Sample(query, nanos, cpu, found, hits.wastedPages());
  }

  @Override
  public void close() {
    others.close();
  }
}
