package dev.winnow.loadgen.bench.run;

import dev.winnow.loadgen.bench.BenchOptions.Schedule;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.OpenIndex.Variant;
import dev.winnow.loadgen.bench.engine.WinnowIndex;
import dev.winnow.loadgen.bench.engine.WinnowKind;
import dev.winnow.loadgen.bench.measure.Clients;
import dev.winnow.loadgen.bench.measure.Contender;
import dev.winnow.loadgen.bench.measure.Frontier.Point;
import dev.winnow.loadgen.bench.measure.QuerySamples;
import dev.winnow.loadgen.bench.measure.Race;
import dev.winnow.loadgen.bench.measure.Residency;
import dev.winnow.loadgen.bench.measure.Rounds;
import dev.winnow.loadgen.bench.measure.Rounds.Cell;
import dev.winnow.loadgen.bench.measure.Subject;
import dev.winnow.loadgen.bench.measure.Workers;
import dev.winnow.loadgen.bench.measure.Workload;
import dev.winnow.loadgen.bench.run.BenchReport.Row;
import dev.winnow.rerank.os.FilePages;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Measures every engine in every regime.
 *
 * @param pageMicros the device's best time for a page, if that was measured
 */
record LatencyTable(
    Workload workload,
    Schedule schedule,
    Workers workers,
    @Nullable Double pageMicros,
    Consumer<String> progress) {

  // Hot queries for the compiler's sake. Each index gets the same time rather than the same number:
  // the faster an engine, the more its once-a-query code counts, and that is compiled last.
  private static final Duration WARM_UP_TIME = Duration.ofSeconds(4);
  private static final int MOST_WARM_UP_QUERIES_PER_SAMPLE = 8;
  private static final int WARM_UP_STEP = 20;

  // Before each regime's rounds, so that a policy's state is that of the regime and not of the
  // last.
  private static final int MOST_SETTLING_QUERIES = 500;
  private static final int SETTLING_STEP = 8;
  private static final Duration SETTLING_TIME = Duration.ofMillis(500);

  List<Row> measure(List<Subject> subjects) throws IOException {
    List<Residency> residencies = new ArrayList<>();
    try {
      Map<String, List<Contender>> fields = new LinkedHashMap<>();
      for (Subject subject : subjects) {
        Residency residency =
            new Residency(FilePages.isSupported() ? subject.index().originals() : List.of());
        residencies.add(residency);
        subject.engines().forEach(engine -> fields.put(engine, field(subject, engine, residency)));
      }
      progress.accept("Warming up");
      subjects.forEach(subject -> warmUp(subject, fields));
      List<Row> rows = new ArrayList<>();
      for (int cold : schedule.coldPercents()) {
        for (Residency residency : residencies) {
          residency.enter(cold);
        }
        for (int count : schedule.clients()) {
          progress.accept("Measuring: " + cold + "% cold, clients: " + count);
          try (Clients clients = new Clients(count, workload, workers)) {
            rows.addAll(measureRegime(fields, clients));
          }
        }
      }
      return rows;
    } finally {
      IOUtils.close(residencies);
    }
  }

  private static List<Contender> field(Subject subject, String engine, Residency residency) {
    List<Contender> field = new ArrayList<>();
    for (Variant variant : subject.index().variants(engine)) {
      for (Point point : subject.frontier()) {
        field.add(new Contender(engine, variant, point.setting(), residency));
      }
    }
    return field;
  }

  private void warmUp(Subject subject, Map<String, List<Contender>> fields) {
    List<Contender> contenders =
        fields.values().stream()
            .flatMap(List::stream)
            .filter(contender -> subject.engines().contains(contender.engine()))
            .toList();
    int most = MOST_WARM_UP_QUERIES_PER_SAMPLE * schedule.samples();
    long start = System.nanoTime();
    try (Clients one = new Clients(1, workload, workers)) {
      for (int done = 0;
          done < most && System.nanoTime() - start < WARM_UP_TIME.toNanos();
          done += WARM_UP_STEP) {
        Contender next = contenders.get((done / WARM_UP_STEP) % contenders.size());
        one.run(next, done, done + WARM_UP_STEP, new QuerySamples());
      }
    }
  }

  private List<Row> measureRegime(Map<String, List<Contender>> fields, Clients clients)
      throws IOException {
    List<Contender> contenders = new ArrayList<>();
    Setting winnowSetting = null;
    for (List<Contender> field : fields.values()) {
      // Winnow's policies are compared with each other, so all run at the setting of the first.
      boolean policy = field.getFirst().variant().searcher() instanceof WinnowIndex.Stages;
      Setting shared = policy ? winnowSetting : null;
      Contender winner =
          Race.winner(
              field.stream().filter(c -> shared == null || c.setting().equals(shared)).toList(),
              clients,
              schedule.samples() / 8);
      if (policy) {
        winnowSetting = winner.setting();
      }
      settle(winner, clients);
      contenders.add(winner);
    }
    List<Cell> cells = Rounds.run(contenders, clients, schedule.samples(), schedule.rounds());
    Optional<QuerySamples> winnow =
        cells.stream()
            .filter(cell -> cell.contender().engine().equals(WinnowKind.NAME))
            .map(Cell::samples)
            .findFirst();
    return cells.stream().map(cell -> row(cell, clients.count(), winnow)).toList();
  }

  private void settle(Contender contender, Clients clients) throws IOException {
    long start = System.nanoTime();
    int step = SETTLING_STEP * clients.count();
    int most = Math.min(MOST_SETTLING_QUERIES, schedule.samples());
    // From the far end, so that the first timed queries are not the last ones seen.
    int offset = workload.queryCount() / 2;
    for (int done = 0;
        done < most && System.nanoTime() - start < SETTLING_TIME.toNanos();
        done += step) {
      clients.run(contender, offset + done, offset + done + step, new QuerySamples());
    }
    contender.residency().verify();
  }

  private Row row(Cell cell, int clients, Optional<QuerySamples> winnow) {
    Contender contender = cell.contender();
    QuerySamples samples = cell.samples();
    double p50 = samples.percentileMs(50);
    double p99 = samples.percentileMs(99);
    return new Row(
        contender.engine(),
        contender.variant().name(),
        workload.k(),
        contender.residency().coldPercent(),
        cell.coldPercents().stream().mapToDouble(percent -> percent).average().orElseThrow(),
        clients,
        contender.setting().candidates(),
        contender.setting().ef(),
        samples.count(),
        samples.recall(workload.k()),
        p50,
        p99,
        cell.roundP50Ms(),
        cell.roundP99Ms(),
        samples.cpuMs(),
        samples.pagesPerQuery(),
        samples.wastedPagesPerQuery(),
        winnow.map(w -> p50 / w.percentileMs(50)).orElse(null),
        winnow.map(w -> p99 / w.percentileMs(99)).orElse(null),
        pageMicros == null ? null : samples.pagesPerQuery() * pageMicros / 1000);
  }
}
