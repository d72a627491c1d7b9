package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.BenchOptions.require;

import dev.winnow.loader.rows.Role;
import dev.winnow.loader.rows.VectorFiles;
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
            ? "the jvector engine is not in the distribution; docs/measuring.md says how to build"
                + " it"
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
            options.metric,
            options.widen));
  }

  BenchReport run(Dataset data) throws IOException {
    String tooMany = " is more than the " + data.size() + " base vectors";
    require(options.k <= data.size(), "--k " + options.k + tooMany);
    require(options.segments <= data.size(), "--segments " + options.segments + tooMany);
    BenchReport report = new BenchReport(options, data);
    Path work = options.work == null ? Files.createTempDirectory("winnow-bench") : options.work;
    try (IndexCache cache = new IndexCache(work, data, options, progress)) {
      if (options.buildOnly) {
        for (IndexKind kind : engines.keySet()) {
          report.builds.add(cache.obtain(kind));
        }
      } else {
        measure(data, cache, report);
      }
      return report;
    } finally {
      if (options.work == null) {
        IOUtils.rm(work);
      }
    }
  }

  private void measure(Dataset data, IndexCache cache, BenchReport report) throws IOException {
    if (options.wants("floor")
        || (options.wants("latency") && options.cold.stream().anyMatch(cold -> cold > 0))) {
      Residency.checkPossible(cache.root);
    }
    GroundTruth truth =
        options.truth == null
            ? GroundTruth.computed(data, options.k, cache.root)
            : GroundTruth.given(VectorFiles.readTruth(options.truth), data, options.k);
    try (LatencyRun run = new LatencyRun(options, data, truth, report, progress)) {
      if (options.wants("indexing")) {
        report.indexing = new ArrayList<>();
        for (IndexKind kind : engines.keySet()) {
          report.indexing.add(run.buildAfresh(kind, cache));
        }
      }
      if (Stream.of("latency", "settings", "floor").anyMatch(options::wants)) {
        // All are built before any is opened, so that no build pushes another index out of memory.
        for (IndexKind kind : engines.keySet()) {
          report.builds.add(cache.obtain(kind));
        }
        for (var entry : engines.entrySet()) {
          run.add(entry.getKey(), cache.index(entry.getKey()), entry.getValue());
        }
      }
      if (options.wants("latency")) {
        run.measure();
      }
    }
  }
}
