package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.Clients.Contender;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.OpenIndex.Variant;
import dev.winnow.rerank.os.FilePages;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.lucene.util.IOUtils;

/** Measures every engine in every regime. Close it before the indexes that were added. */
final class LatencyRun implements Closeable {
  // Warm-up is by time rather than by queries. The JIT compiles once-per-query code last, and that
  // code is a larger share of a fast engine's time.
  private static final Duration WARM_UP_TIME = Duration.ofSeconds(4);
  private static final int MAX_WARM_UP_QUERIES_PER_SAMPLE = 8;

  // Untimed queries in each regime, so that a backoff policy has forgotten the regime before.
  private static final Duration SETTLING_TIME = Duration.ofMillis(500);
  private static final int MAX_SETTLING_QUERIES = 500;

  private static final int UNTIMED_BATCH_PER_CLIENT = 8;

  private final Workload workload;
  private final BenchOptions options;
  private final Consumer<String> progress;

  /** For each index, every way to run each of its engines. */
  private final Map<Residency, List<List<Contender>>> indexes = new LinkedHashMap<>();

  LatencyRun(Workload workload, Consumer<String> progress) {
    this.workload = workload;
    this.options = workload.options();
    this.progress = progress;
  }

  void add(OpenIndex index, List<String> engines, List<Frontier.Point> frontier)
      throws IOException {
    Residency residency = new Residency(FilePages.isSupported() ? index.originals() : List.of());
    List<List<Contender>> byEngine = new ArrayList<>();
    indexes.put(residency, byEngine);
    for (String engine : engines) {
      List<Contender> ways = new ArrayList<>();
      byEngine.add(ways);
      if (index instanceof WinnowIndex winnow
          && WinnowIndex.POLICIES.contains(engine)
          && !options.fixesDepth()) {
        Variant variant = winnow.byRecall(engine, workload);
        ways.add(new Contender(engine, variant, WinnowIndex.NO_SETTING, residency));
        continue;
      }
      for (Variant variant : index.variants(engine)) {
        frontier.forEach(p -> ways.add(new Contender(engine, variant, p.setting(), residency)));
      }
    }
  }

  /** Adds a row to the report for each engine, regime and number of clients. */
  void measure(BenchReport report) throws IOException {
    progress.accept("Warming up");
    try (Clients one = new Clients(1, workload)) {
      for (List<List<Contender>> engines : indexes.values()) {
        List<Contender> all = engines.stream().flatMap(List::stream).toList();
        runUntimed(all, one, MAX_WARM_UP_QUERIES_PER_SAMPLE * options.samples, WARM_UP_TIME);
      }
    }
    // Warmest first, because moving to a colder regime only evicts pages and reads none.
    for (int cold : new TreeSet<>(options.cold)) {
      for (Residency residency : indexes.keySet()) {
        residency.enter(cold);
      }
      for (int count : options.clients.stream().distinct().toList()) {
        progress.accept("Measuring: " + cold + "% cold, clients: " + count);
        try (Clients clients = new Clients(count, workload)) {
          measureRegime(clients, report);
        }
      }
    }
  }

  private void measureRegime(Clients clients, BenchReport report) throws IOException {
    List<Contender> winners = new ArrayList<>();
    for (List<Contender> ways : indexes.values().stream().flatMap(List::stream).toList()) {
      Contender winner = Race.winner(ways, clients, options.samples / 8);
      runUntimed(
          List.of(winner), clients, Math.min(MAX_SETTLING_QUERIES, options.samples), SETTLING_TIME);
      winner.residency().verify();
      winners.add(winner);
    }
    List<Rounds.Cell> cells =
        Rounds.run(winners, clients, options.samples, Math.min(options.rounds, options.samples));
    Optional<QuerySamples> winnow =
        cells.stream()
            .filter(cell -> cell.contender().engine().equals(WinnowIndex.NAME))
            .map(Rounds.Cell::samples)
            .findFirst();
    for (Rounds.Cell cell : cells) {
      Contender contender = cell.contender();
      Setting setting = contender.setting();
      boolean fixed = !setting.equals(WinnowIndex.NO_SETTING);
      QuerySamples samples = cell.samples();
      report.rows.add(
          new BenchReport.Row(
              contender.engine(),
              contender.variant().name(),
              options.k,
              contender.residency().coldPercent(),
              cell.coldPercents().getAverage(),
              clients.count(),
              fixed ? setting.candidates() : null,
              fixed ? setting.ef() : null,
              samples.count(),
              samples.recall(options.k),
              samples.percentileMs(50),
              samples.percentileMs(99),
              cell.roundP50Ms(),
              cell.roundP99Ms(),
              samples.cpuMs(),
              samples.pagesPerQuery(),
              samples.wastedPagesPerQuery(),
              winnow.map(w -> samples.percentileMs(50) / w.percentileMs(50)).orElse(null),
              winnow.map(w -> samples.percentileMs(99) / w.percentileMs(99)).orElse(null),
              report.floor == null
                  ? null
                  : samples.pagesPerQuery() * report.floor.pageMicros() / 1000));
    }
  }

  /** The contenders take turns until either limit is reached. */
  private void runUntimed(List<Contender> contenders, Clients clients, int queries, Duration time) {
    long start = System.nanoTime();
    int batch = UNTIMED_BATCH_PER_CLIENT * clients.count();
    for (int turn = 0;
        turn * batch < queries && System.nanoTime() - start < time.toNanos();
        turn++) {
      // From the middle, so that the first timed queries are not the ones that were just cached.
      int first = workload.queryCount() / 2 + turn * batch;
      clients.run(
          contenders.get(turn % contenders.size()), first, first + batch, new QuerySamples());
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(indexes.keySet());
  }
}
