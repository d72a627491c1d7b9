package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.Text.format;
import static dev.winnow.loadgen.Text.number;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import dev.winnow.loadgen.Json;
import dev.winnow.loadgen.LatencyChart;
import dev.winnow.loadgen.LatencyChart.Tick;
import dev.winnow.loadgen.Table;
import dev.winnow.loadgen.bench.IndexCache.Build;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.rerank.Platform;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.apache.lucene.util.Version;
import org.jspecify.annotations.Nullable;

/** Everything that a run measured. Its JSON has these fields, without those not asked for. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class BenchReport {
  final Setup setup;
  final List<Row> rows = new ArrayList<>();
  final List<Settings> settings = new ArrayList<>();

  /** What each index cost when it was built, perhaps in an earlier run. */
  final List<Build> builds = new ArrayList<>();

  @Nullable List<Indexing> indexing;
  @Nullable DeviceFloor floor;

  record Setup(
      int vectors,
      int dimensions,
      int sourceDimensions,
      int queries,
      String metric,
      int bits,
      int segments,
      int k,
      double targetRecall,
      int cores,
      String java,
      String lucene,
      String platform) {}

  /**
   * One engine in one regime.
   *
   * @param variant how it ran: inline or on the executor
   * @param verifiedColdPercent the mean share of pages that the kernel reported cold
   * @param candidates null, like {@code ef}, for an engine that searched by a named recall
   * @param p50Ratio this engine's p50 over that of {@code winnow} in the same regime
   * @param floorMs {@code pagesPerQuery} times the device's best time for a page
   */
  record Row(
      String engine,
      String variant,
      int k,
      int coldPercent,
      double verifiedColdPercent,
      int clients,
      @Nullable Integer candidates,
      @Nullable Integer ef,
      int samples,
      double recall,
      double p50Ms,
      double p99Ms,
      List<Double> roundP50Ms,
      List<Double> roundP99Ms,
      double cpuMs,
      double pagesPerQuery,
      double wastedPagesPerQuery,
      @Nullable Double p50Ratio,
      @Nullable Double p99Ratio,
      @Nullable Double floorMs) {

    /** Rows with the same regime were measured together. */
    String regime() {
      String cold =
          coldPercent == 0 ? "hot" : (coldPercent == 100 ? "all" : coldPercent + "%") + " cold";
      return clients == 1 ? cold : cold + ", " + clients + " clients";
    }
  }

  /** One point of an index's {@link Frontier}. */
  record Settings(String index, int candidates, int ef, double recall, boolean reachesTarget) {}

  /** A build made in this run, and its recall at a setting common to all. */
  record Indexing(Build build, int candidates, int ef, double recall) {}

  BenchReport(BenchOptions options, Dataset data) {
    setup =
        new Setup(
            data.size(),
            data.dimensions(),
            data.sourceVectors[0].length,
            data.queries.length,
            options.metric.name().toLowerCase(Locale.ROOT),
            options.spec(data).bits(),
            options.segments,
            options.k,
            options.targetRecall(),
            Runtime.getRuntime().availableProcessors(),
            Runtime.version().toString(),
            Version.LATEST.toString(),
            Platform.describe());
  }

  void addSetting(String index, Frontier.Point point) {
    Setting at = point.setting();
    boolean reached = point.recall() >= setup.targetRecall;
    settings.add(new Settings(index, at.candidates(), at.ef(), point.recall(), reached));
  }

  /** Adds a row for each of the engines that were measured together, in the regime that holds. */
  void addRegime(List<QuerySamples> engines, int clients, int rounds) {
    Optional<QuerySamples> winnow =
        engines.stream().filter(e -> e.contender.engine().equals(WinnowIndex.NAME)).findFirst();
    for (QuerySamples samples : engines) {
      Setting setting = samples.contender.setting();
      rows.add(
          new Row(
              samples.contender.engine(),
              samples.contender.variant(),
              setup.k,
              samples.contender.residency().coldPercent(),
              samples.coldPercents.getAverage(),
              clients,
              setting == null ? null : setting.candidates(),
              setting == null ? null : setting.ef(),
              samples.count(),
              samples.recall(setup.k),
              samples.percentileMs(50),
              samples.percentileMs(99),
              samples.percentilesMs(50, rounds),
              samples.percentilesMs(99, rounds),
              samples.cpuMs(),
              samples.pagesPerQuery(),
              samples.wastedPagesPerQuery(),
              winnow.map(w -> samples.percentileMs(50) / w.percentileMs(50)).orElse(null),
              winnow.map(w -> samples.percentileMs(99) / w.percentileMs(99)).orElse(null),
              floor == null ? null : samples.pagesPerQuery() * floor.pageMicros() / 1000));
    }
  }

  public String json() {
    return Json.MAPPER.writeValueAsString(this) + "\n";
  }

  /** An SVG with one line for each engine: its p50 in each regime, and beside that its p99. */
  public String chart() {
    List<String> regimes = rows.stream().map(Row::regime).distinct().toList();
    List<Tick> ticks = new ArrayList<>();
    for (String percentile : List.of("p50 ", "p99 ")) {
      regimes.forEach(regime -> ticks.add(new Tick(ticks.size() + 0.5, percentile + regime)));
    }
    LatencyChart chart = new LatencyChart(title(), ticks.size(), ticks);
    for (String engine : rows.stream().map(Row::engine).distinct().toList()) {
      List<Row> own = rows.stream().filter(row -> row.engine.equals(engine)).toList();
      chart.line(engine, own, row -> own.indexOf(row) + 0.5, Row::p50Ms);
      chart.line(engine, own, row -> own.size() + own.indexOf(row) + 0.5, Row::p99Ms);
    }
    return chart.svg();
  }

  /** Markdown tables that are also aligned for a terminal. */
  public String table() {
    return title()
        + "\n\n"
        + new Table<>(rows)
            .column("regime", Row::regime)
            .column("engine", Row::engine)
            .column("runs", Row::variant)
            .column("reads/ef", r -> r.ef == null ? "by recall" : r.candidates + "/" + r.ef)
            .column("recall", r -> format("%.4f", r.recall))
            .column("p50", r -> spread(r.p50Ms, r.roundP50Ms))
            .column("p99", r -> spread(r.p99Ms, r.roundP99Ms))
            .column("p50 x", Row::p50Ratio)
            .column("p99 x", Row::p99Ratio)
            .column("CPU", Row::cpuMs)
            .column("pages", Row::pagesPerQuery)
            .column("wasted", Row::wastedPagesPerQuery)
            .column("floor", Row::floorMs)
            .markdown("Latency in ms (least and most of the rounds), and as a multiple of winnow's")
        + new Table<>(settings)
            .column("index", Settings::index)
            .column("reads/ef", s -> s.candidates + "/" + s.ef)
            .column("recall", s -> format("%.4f", s.recall))
            .column("reaches target", s -> s.reachesTarget ? "yes" : "NO")
            .markdown("Settings")
        + buildTable(builds, build -> build).markdown("Indexes, as timed when each was built")
        + (indexing == null ? "" : indexingTable(indexing))
        + (floor == null ? "" : floor.table());
  }

  private static String indexingTable(List<Indexing> indexing) {
    return buildTable(indexing, Indexing::build)
        .column("time x", i -> i.build.wallSeconds() / indexing.getFirst().build.wallSeconds())
        .column("reads/ef", i -> i.candidates + "/" + i.ef)
        .column("recall", i -> format("%.4f", i.recall))
        .markdown("Indexing back to back, merges included");
  }

  private static <T> Table<T> buildTable(List<T> rows, Function<T, Build> build) {
    return new Table<>(rows)
        .column("index", row -> build.apply(row).index())
        .column("threads", row -> build.apply(row).threads())
        .column("wall s", row -> build.apply(row).wallSeconds())
        .column("CPU s", row -> build.apply(row).cpuSeconds())
        .column("vectors/s", row -> build.apply(row).vectorsPerSecond())
        .column("MB", row -> build.apply(row).bytes() / 1e6);
  }

  private String title() {
    Setup s = setup;
    String from =
        s.dimensions == s.sourceDimensions ? "" : " (widened from " + s.sourceDimensions + ")";
    return format(
        "%,d vectors of %d dimensions%s, %s, bits %d, segments %d, k = %d, target recall %s",
        s.vectors, s.dimensions, from, s.metric, s.bits, s.segments, s.k, s.targetRecall);
  }

  /** A figure, with the least and the most of its parts. */
  private static String spread(double figure, List<Double> parts) {
    String range = number(Collections.min(parts)) + "-" + number(Collections.max(parts));
    return number(figure) + " (" + range + ")";
  }
}
