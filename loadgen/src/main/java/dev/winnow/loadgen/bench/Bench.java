package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.BenchOptions.require;

import dev.winnow.loader.rows.Role;
import dev.winnow.loader.rows.VectorFiles;
import dev.winnow.loadgen.bench.IndexCache.Entry;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.lucene.util.IOUtils;

/** One run of {@code winnow bench}. Run one at a time: it reads the whole process's counters. */
public final class Bench {
  private final BenchOptions options;
  private final Consumer<String> progress;

  /** For each kind of index, the engines that search it; both in the order asked for. */
  private final Map<IndexKind, List<String>> engines = new LinkedHashMap<>();

  /**
   * Prepares a run that will tell {@code progress} of each step.
   *
   * @throws IllegalArgumentException if an option is senseless, or names an unknown engine
   */
  public Bench(BenchOptions options, Consumer<String> progress) {
    options.check();
    this.options = options;
    this.progress = progress;
    List<IndexKind> kinds =
        new ArrayList<>(List.of(new WinnowIndex.Kind(), new LuceneIndex.Kind()));
    ServiceLoader.load(IndexKind.class).forEach(kinds::add);
    options.engines.stream()
        .flatMap(name -> name.equals("policies") ? WinnowIndex.POLICIES.stream() : Stream.of(name))
        .distinct()
        .forEach(
            name -> engines.computeIfAbsent(kindOf(name, kinds), _ -> new ArrayList<>()).add(name));
    List<String> used = engines.keySet().stream().map(IndexKind::name).toList();
    for (String name : options.rebuild) {
      require(used.contains(name), "--rebuild names " + name + ", but this run has only " + used);
    }
  }

  private static IndexKind kindOf(String engine, List<IndexKind> kinds) {
    for (IndexKind kind : kinds) {
      if (kind.engines().contains(engine)) {
        return kind;
      }
    }
    List<String> known = kinds.stream().flatMap(kind -> kind.engines().stream()).toList();
    throw new IllegalArgumentException(
        engine.startsWith("jvector")
            ? "the jvector engine is not in the distribution; docs/measuring.md says how to build it"
            : "--engines has no " + engine + "; choose from " + known + " or policies");
  }

  /** Reads the data, builds what is missing, and measures. */
  public BenchReport run() throws IOException {
    if (options.wants("tokens")) {
      Path scratch =
          options.work == null
              ? Files.createTempDirectory("winnow-bench")
              : Files.createTempDirectory(Files.createDirectories(options.work), "tokens");
      try {
        return new TokenRun(options, progress).run(scratch);
      } finally {
        IOUtils.rm(scratch);
      }
    }
    return run(
        new Dataset(
            VectorFiles.readVectors(options.base, Role.BASE, options.limit),
            VectorFiles.readVectors(options.queries, Role.QUERIES, options.queryLimit),
            options.spec().metric(),
            options.widen));
  }

  BenchReport run(Dataset data) throws IOException {
    String tooMany = " is more than the " + data.size() + " base vectors";
    require(options.k <= data.size(), "--k " + options.k + tooMany);
    require(options.segments <= data.size(), "--segments " + options.segments + tooMany);
    BenchReport report = new BenchReport(options, data);
    Path work = options.work == null ? Files.createTempDirectory("winnow-bench") : options.work;
    try (Workers workers = new Workers();
        IndexCache cache = new IndexCache(work, data, progress)) {
      if (options.buildOnly) {
        obtain(cache, report);
        return report;
      }
      if (options.wants("floor")
          || (options.wants("latency") && options.cold.stream().anyMatch(cold -> cold > 0))) {
        Residency.checkPossible(cache.root());
      }
      GroundTruth truth =
          options.truth == null
              ? GroundTruth.computed(data, options.k, cache.root())
              : GroundTruth.given(VectorFiles.readTruth(options.truth), data, options.k);
      Workload workload = new Workload(data, truth, options, workers);
      if (options.wants("indexing")) {
        report.indexing = compareBuilds(workload, cache.root());
      }
      if (Stream.of("latency", "settings", "floor").anyMatch(options::wants)) {
        measureSearches(workload, obtain(cache, report), report);
      }
      return report;
    } finally {
      if (options.work == null) {
        IOUtils.rm(work);
      }
    }
  }

  private List<Entry> obtain(IndexCache cache, BenchReport report) throws IOException {
    List<Entry> entries = new ArrayList<>();
    for (IndexKind kind : engines.keySet()) {
      boolean rebuild = options.rebuild.contains(kind.name());
      entries.add(cache.obtain(kind, options.spec(), options.threads, rebuild));
      report.builds.add(entries.getLast().build());
    }
    return entries;
  }

  private void measureSearches(Workload workload, List<Entry> entries, BenchReport report)
      throws IOException {
    List<OpenIndex> open = new ArrayList<>();
    try (LatencyRun latency = new LatencyRun(workload, progress)) {
      for (Entry entry : entries) {
        OpenIndex index = entry.kind().open(entry.index(), entry.spec(), workload.workers());
        open.add(index);
        List<Frontier.Point> frontier = workload.frontier(entry, index, progress);
        frontier.forEach(point -> report.addSetting(entry.kind().name(), point));

        if (options.wants("floor") && open.size() == 1) {
          report.floor = DeviceFloor.measure(index, workload.workers());
        }

        if (options.wants("latency")) {
          latency.add(index, engines.getOrDefault(entry.kind(), List.of()), frontier);
        }
      }
      if (options.wants("latency")) {
        latency.measure(report);
      }
    } finally {
      IOUtils.close(open);
    }
  }

  /** Builds in a scratch directory, so that the kept indexes and their settings stay. */
  private List<BenchReport.Indexing> compareBuilds(Workload workload, Path work)
      throws IOException {
    Setting common = WinnowIndex.defaultSetting(options, workload.data());
    Path scratch = Files.createTempDirectory(work, "indexing");
    try (IndexCache fresh = new IndexCache(scratch, workload.data(), progress)) {
      List<BenchReport.Indexing> results = new ArrayList<>();
      for (IndexKind kind : engines.keySet()) {
        Entry entry = fresh.obtain(kind, options.spec(), options.threads, true);
        try (OpenIndex index = kind.open(entry.index(), entry.spec(), workload.workers())) {
          double recall =
              workload.recall(index.variants(kind.name()).getFirst().searcher(), common);
          results.add(
              new BenchReport.Indexing(entry.build(), common.candidates(), common.ef(), recall));
        }
      }
      return results;
    } finally {
      IOUtils.rm(scratch);
    }
  }
}
