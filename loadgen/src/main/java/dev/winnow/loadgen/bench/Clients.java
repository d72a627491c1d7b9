package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.OpenIndex.Hits;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.QuerySamples.Sample;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ThreadIo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Sends timed queries from a number of threads, of which the caller is one. The queries repeat
 * endlessly, and a <i>position</i> is a place in that series.
 *
 * <p>Eviction must not overlap a timed query. So where pages are cold the clients go in batches:
 * they start together, send one query each, and wait while the regime is restored. When all is hot
 * there is nothing to restore, and they run freely.
 */
final class Clients implements AutoCloseable {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  // Queries that each client sends before the next contender has its turn.
  private static final int UNTIMED_TURN = 8;
  private static final int RACE_TURN = 4;
  private static final int TIMED_TURN = 20;

  private static final int MIN_RACE_ROUNDS = 2;
  private static final Duration RACE_BUDGET = Duration.ofMillis(1500);

  /** Samples taken even past the budget, so that a slow engine is not judged on too few. */
  private static final int MIN_RACE_QUERIES = 40;

  /** How far a single query's time strays from the median, as a fraction of it. */
  private static final double NOISE = 0.6;

  private final int count;
  private final int queries;
  private final GroundTruth truth;
  private final Workers workers;
  private final ExecutorService others = Executors.newCachedThreadPool();

  /** The call that is timed, given a query's number. */
  interface Search {
    Hits run(int query) throws IOException;
  }

  /**
   * An engine, run in one way at one setting, with what holds its index in the regime.
   *
   * @param setting null for a search by a named recall
   */
  record Contender(
      String engine,
      String variant,
      @Nullable Setting setting,
      Residency residency,
      Search search) {}

  /** So many clients, which send the first {@code queries} of those that the truth answers. */
  Clients(int count, int queries, GroundTruth truth, Workers workers) {
    this.count = count;
    this.queries = queries;
    this.truth = truth;
    this.workers = workers;
  }

  /** The contenders take turns until either limit is reached, but each has at least one. */
  void warmUp(List<Contender> contenders, int mostQueries, Duration time) {
    long start = System.nanoTime();
    int size = UNTIMED_TURN * count;
    for (int turn = 0;
        turn < contenders.size()
            || (turn * size < mostQueries && System.nanoTime() - start < time.toNanos());
        turn++) {
      // From the middle, so that the first timed queries are not the ones that were just cached.
      int first = queries / 2 + turn * size;
      run(new QuerySamples(contenders.get(turn % contenders.size())), first, first + size);
    }
  }

  /**
   * Picks the fastest in the current regime, after about {@code mostQueries} for each at most. They
   * run in rounds, and one is dropped once its median trails by more than sampling noise. The time
   * is limited, since it matters little which of two close contenders is picked.
   */
  Contender fastest(List<Contender> field, int mostQueries) {
    List<QuerySamples> runners = new ArrayList<>(field.stream().map(QuerySamples::new).toList());
    int size = RACE_TURN * count;
    long start = System.nanoTime();
    int position = 0;
    for (int round = 1; runners.size() > 1; round++) {
      // No two get the same query, since the second would find the caches primed.
      for (QuerySamples runner : runners) {
        run(runner, position, position + size);
        position += size;
      }
      QuerySamples leader =
          Collections.min(runners, Comparator.comparingDouble(r -> r.percentileMs(50)));
      int each = round * size;
      Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
      if (round >= MIN_RACE_ROUNDS && isRaceOver(each, mostQueries, elapsed)) {
        return leader.contender;
      }
      double cutoff = leader.percentileMs(50) * (1 + NOISE / Math.sqrt(each));
      runners.removeIf(runner -> runner.percentileMs(50) > cutoff);
      Collections.rotate(runners, 1);
    }
    return runners.getFirst().contender;
  }

  /** Whether a race ends once every runner has had {@code each} queries. */
  static boolean isRaceOver(int each, int mostQueries, Duration elapsed) {
    return each >= mostQueries || (each >= MIN_RACE_QUERIES && elapsed.compareTo(RACE_BUDGET) > 0);
  }

  /**
   * Times the engines of one regime against each other. A round's queries are cut into short turns,
   * which the engines take in rotating order, so that a slow moment of the machine falls on all.
   *
   * <pre>
   * step 0    A:turn 0   B:turn 2   C:turn 4
   * step 1    B:turn 3   C:turn 5   A:turn 1
   * step 2    C:turn 0   A:turn 2   B:turn 4  ...
   * </pre>
   *
   * Each engine gets every turn, but starts at another one: straight after a rival on the same
   * index, it would find that very query's data in the CPU's caches, and in the disk's.
   */
  List<QuerySamples> measure(List<Contender> contenders, int samples, int rounds)
      throws IOException {
    List<QuerySamples> results = contenders.stream().map(QuerySamples::new).toList();
    int size = TIMED_TURN * count;
    int rotation = 0;
    for (long round = 0; round < rounds; round++) {
      int from = (int) (samples * round / rounds);
      int to = (int) (samples * (round + 1) / rounds);
      int turns = Math.ceilDiv(to - from, size);
      int stagger = Math.max(1, turns / results.size());
      for (int step = 0; step < turns; step++, rotation++) {
        for (int place = 0; place < results.size(); place++) {
          int engine = (rotation + place) % results.size();
          int first = from + ((step + engine * stagger) % turns) * size;
          run(results.get(engine), first, Math.min(to, first + size));
          results.get(engine).verifyRegime();
        }
      }
    }
    return results;
  }

  /** Runs positions {@code from} up to {@code to} on the contender whose samples these are. */
  void run(QuerySamples into, int from, int to) {
    Residency residency = into.contender.residency();
    int step = residency.coldPercent() == 0 ? to - from : count;
    for (int first = from; first < to; first += step) {
      long cpu = workers.cpuNanos();
      long read = ThreadIo.ofProcess().bytesRead();
      List<Sample> samples = batch(into.contender.search(), first, Math.min(to, first + step));
      into.add(
          samples,
          workers.cpuNanos() - cpu,
          (ThreadIo.ofProcess().bytesRead() - read) / PageCache.pageSize());
      residency.restore();
    }
  }

  private List<Sample> batch(Search search, int from, int to) {
    int clients = Math.min(count, to - from);
    Phaser start = new Phaser(clients);
    AtomicInteger next = new AtomicInteger(from + clients);
    List<CompletableFuture<List<Sample>>> running = new ArrayList<>();
    for (int c = 1; c < clients; c++) {
      int first = from + c;
      running.add(
          CompletableFuture.supplyAsync(() -> send(search, start, first, next, to), others));
    }
    List<Sample> samples = send(search, start, from, next, to);
    running.forEach(client -> samples.addAll(client.join()));
    return samples;
  }

  private List<Sample> send(Search search, Phaser start, int first, AtomicInteger next, int end) {
    List<Sample> samples = new ArrayList<>();
    start.arriveAndAwaitAdvance();
    for (int position = first; position < end; position = next.getAndIncrement()) {
      samples.add(time(search, position % queries, truth));
    }
    return samples;
  }

  static Sample time(Search search, int query, GroundTruth truth) {
    try {
      long cpu = THREADS.getCurrentThreadCpuTime();
      long start = System.nanoTime();
      Hits hits = search.run(query);
      long nanos = System.nanoTime() - start;
      cpu = THREADS.getCurrentThreadCpuTime() - cpu;
      return new Sample(query, nanos, cpu, truth.found(query, hits.rows()), hits.wastedPages());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    others.close();
  }
}
