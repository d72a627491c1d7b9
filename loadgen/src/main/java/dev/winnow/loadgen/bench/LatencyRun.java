package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.Json;
import dev.winnow.loadgen.Text;
import dev.winnow.loadgen.bench.Clients.Contender;
import dev.winnow.loadgen.bench.Clients.Search;
import dev.winnow.loadgen.bench.Frontier.Point;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.OpenIndex.Variant;
import dev.winnow.rerank.os.FilePages;
import java.io.Closeable;
import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.lucene.util.IOUtils;

/**
 * Measures every engine in every regime. It owns the indexes that are added.
 *
 * <p>The first half of the queries is timed, and settings are found on the second half. Settings
 * found on the timed queries would be overfitted to them. A single query serves for both.
 */
final class LatencyRun implements Closeable {
  // Warm-up is by time rather than by queries. The JIT compiles once-per-query code last, and that
  // code is a larger share of a fast engine's time.
  private static final Duration WARM_UP_ROUND = Duration.ofSeconds(1);
  private static final int MAX_ROUND_QUERIES_PER_SAMPLE = 2;
  private static final int MIN_WARM_UP_ROUNDS = 4;
  private static final int MAX_WARM_UP_ROUNDS = 30;

  /** The JIT counts as idle once it takes less than this share of a round's time. */
  private static final double IDLE_JIT = 0.05;

  // Untimed queries in each regime, so that a backoff policy has forgotten the regime before.
  private static final Duration SETTLING_TIME = Duration.ofMillis(500);
  private static final int MAX_SETTLING_QUERIES = 500;

  private static final int SPOT_CHECK_QUERIES = 64;

  /**
   * A frontier kept beside its index.
   *
   * @param spotRecall the first point's recall on a few queries. If that has changed, so has the
   *     engine's code, and the points no longer hold.
   */
  private record Kept(List<Point> points, double spotRecall) {}

  private final BenchOptions options;
  private final Dataset data;
  private final GroundTruth truth;
  private final BenchReport report;
  private final Consumer<String> progress;
  private final int timedQueries;
  private final int tuningQueries;
  private final Workers workers = new Workers();
  private final List<Closeable> opened = new ArrayList<>(List.of(workers::close));
  private final List<OpenIndex> timedIndexes = new ArrayList<>();

  /** For each index, every way to run each of its engines. */
  private final Map<Residency, List<List<Contender>>> indexes = new LinkedHashMap<>();

  LatencyRun(
      BenchOptions options,
      Dataset data,
      GroundTruth truth,
      BenchReport report,
      Consumer<String> progress) {
    this.options = options;
    this.data = data;
    this.truth = truth;
    this.report = report;
    this.progress = progress;
    timedQueries = Math.ceilDiv(data.queries.length, 2);
    tuningQueries = Math.max(1, data.queries.length - timedQueries);
  }

  /** Builds in a scratch directory, so that the kept index and its settings stay. */
  BenchReport.Indexing buildAfresh(IndexKind kind, IndexCache cache) throws IOException {
    Path scratch = Files.createTempDirectory(cache.root, "indexing");
    try {
      progress.accept("Building " + kind.name() + " in " + scratch);
      IndexCache.Build build = cache.build(kind, scratch);
      Setting common = WinnowIndex.defaultSetting(options, data);
      try (OpenIndex index = kind.open(scratch, kind.nearest(options.spec(data)), workers)) {
        Search search = search(index.variants(kind.name()).getFirst(), common);
        double recall = recall(search, 0, timedQueries);
        return new BenchReport.Indexing(build, common.candidates(), common.ef(), recall);
      }
    } finally {
      IOUtils.rm(scratch);
    }
  }

  /** Opens an index, and finds the settings at which these engines may search it. */
  void add(IndexKind kind, Path directory, List<String> engines) throws IOException {
    OpenIndex index = kind.open(directory, kind.nearest(options.spec(data)), workers);
    opened.addFirst(index);
    List<Point> frontier = frontier(kind.name(), index.variants(kind.name()).getFirst(), directory);
    frontier.forEach(point -> report.addSetting(kind.name(), point));
    if (options.wants("floor") && report.floor == null) {
      report.floor = DeviceFloor.measure(index, workers);
    }
    if (!options.wants("latency")) {
      return;
    }
    Residency residency = new Residency(FilePages.isSupported() ? index.originals() : List.of());
    opened.addFirst(residency);
    timedIndexes.add(index);
    List<List<Contender>> byEngine = new ArrayList<>();
    indexes.put(residency, byEngine);
    for (String engine : engines) {
      List<Contender> ways = new ArrayList<>();
      byEngine.add(ways);
      if (index instanceof WinnowIndex winnow
          && WinnowIndex.POLICIES.contains(engine)
          && !options.fixesDepth()) {
        int all = data.queries.length;
        Variant variant =
            winnow.byRecall(
                engine, List.of(data.queries).subList(all - tuningQueries, all), options);
        ways.add(
            new Contender(
                engine, variant.name(), null, residency, search(variant, WinnowIndex.NO_SETTING)));
        continue;
      }
      for (Variant variant : index.variants(engine)) {
        for (Point point : frontier) {
          Setting at = point.setting();
          ways.add(new Contender(engine, variant.name(), at, residency, search(variant, at)));
        }
      }
    }
  }

  private Search search(Variant variant, Setting setting) {
    return query -> variant.searcher().search(data.queries[query], options.k, setting);
  }

  /** The settings at which an index reaches the recall, from an earlier run if they still hold. */
  private List<Point> frontier(String index, Variant variant, Path directory) {
    Frontier.Recall recall =
        (setting, queries) ->
            recall(search(variant, setting), data.queries.length - queries, queries);
    Frontier frontier =
        new Frontier(recall, tuningQueries, options.k, options.targetRecall(), data.size());
    if (options.fixesDepth()) {
      return frontier.find(options.oversample, options.ef);
    }
    Path file =
        directory.resolveSibling(
            Text.format(
                "settings-k%d-%s-%s%08x.json",
                options.k, options.targetRecall(), data.queriesChecksum(), truth.fingerprint()));
    Optional<Kept> kept = IndexCache.readJson(file, Kept.class);
    if (kept.isPresent() && kept.get().spotRecall == spotRecall(variant, kept.get().points)) {
      return kept.get().points;
    }
    progress.accept("Searching for the cheapest settings of " + index);
    List<Point> points = frontier.find(null, null);
    Json.MAPPER.writeValue(file, new Kept(points, spotRecall(variant, points)));
    return points;
  }

  private double spotRecall(Variant variant, List<Point> points) {
    int queries = Math.min(SPOT_CHECK_QUERIES, tuningQueries);
    return recall(
        search(variant, points.getFirst().setting()), data.queries.length - queries, queries);
  }

  /** The recall on so many queries from number {@code first} on, searched on every core. */
  private double recall(Search search, int first, int queries) {
    long found =
        IntStream.range(first, first + queries)
            .parallel()
            .mapToLong(query -> Clients.time(search, query, truth).found())
            .sum();
    return (double) found / ((long) queries * options.k);
  }

  /** Adds a row to the report for each engine, regime and number of clients. */
  void measure() throws IOException {
    progress.accept("Warming up");
    warmUp();
    // Warmest first, because moving to a colder regime only evicts pages and reads none.
    for (int cold : new TreeSet<>(options.cold)) {
      for (Residency residency : indexes.keySet()) {
        residency.enter(cold);
      }
      for (int count : options.clients.stream().distinct().toList()) {
        progress.accept("Measuring: " + cold + "% cold, clients: " + count);
        try (Clients clients = new Clients(count, timedQueries, truth, workers)) {
          report.addRegime(measureRegime(clients), count, options.rounds());
        }
      }
    }
  }

  /**
   * Goes on while the JIT is busy. The engines share it, so one that was timed sooner could still
   * be waiting behind another's methods, and look a third slower than it is.
   */
  private void warmUp() {
    try (Clients one = new Clients(1, timedQueries, truth, workers)) {
      int idleRounds = 0;
      for (int round = 1; round <= MAX_WARM_UP_ROUNDS; round++) {
        long start = System.nanoTime();
        long compiled = compilingMillis();
        for (List<List<Contender>> engines : indexes.values()) {
          List<Contender> all = engines.stream().flatMap(List::stream).toList();
          one.warmUp(all, MAX_ROUND_QUERIES_PER_SAMPLE * options.samples, WARM_UP_ROUND);
        }
        double millis = (System.nanoTime() - start) / 1e6;
        // A compilation's time is counted when it ends, so one round may only look idle.
        idleRounds = compilingMillis() - compiled < IDLE_JIT * millis ? idleRounds + 1 : 0;
        if (round >= MIN_WARM_UP_ROUNDS && idleRounds >= 2) {
          return;
        }
      }
      progress.accept("The JIT is still busy, so the first times may be too long");
    }
  }

  private static long compilingMillis() {
    CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
    return jit == null ? 0 : jit.getTotalCompilationTime();
  }

  private List<QuerySamples> measureRegime(Clients clients) throws IOException {
    List<Contender> winners = new ArrayList<>();
    for (List<Contender> ways : indexes.values().stream().flatMap(List::stream).toList()) {
      Contender winner = clients.fastest(ways, options.samples / 8);
      clients.warmUp(
          List.of(winner), Math.min(MAX_SETTLING_QUERIES, options.samples), SETTLING_TIME);
      winner.residency().verify();
      winners.add(winner);
    }
    timedIndexes.forEach(OpenIndex::adapt);
    return clients.measure(winners, options.samples, options.rounds());
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(opened);
  }
}
