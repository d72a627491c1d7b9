package dev.winnow.loadgen.bench.run;

import dev.winnow.loader.input.Role;
import dev.winnow.loader.rows.VectorFiles;
import dev.winnow.loadgen.bench.BenchOptions;
import dev.winnow.loadgen.bench.BenchOptions.Input;
import dev.winnow.loadgen.bench.BenchOptions.Measure;
import dev.winnow.loadgen.bench.IndexKind;
import dev.winnow.loadgen.bench.IndexSpec;
import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.data.BenchJson;
import dev.winnow.loadgen.bench.data.Dataset;
import dev.winnow.loadgen.bench.data.IndexShelf;
import dev.winnow.loadgen.bench.data.IndexShelf.Entry;
import dev.winnow.loadgen.bench.data.TrueNeighbours;
import dev.winnow.loadgen.bench.engine.Lineup;
import dev.winnow.loadgen.bench.engine.WinnowIndex;
import dev.winnow.loadgen.bench.engine.WinnowKind;
import dev.winnow.loadgen.bench.measure.DeviceFloor;
import dev.winnow.loadgen.bench.measure.FirstCold;
import dev.winnow.loadgen.bench.measure.Frontier;
import dev.winnow.loadgen.bench.measure.MemoryUse;
import dev.winnow.loadgen.bench.measure.Residency;
import dev.winnow.loadgen.bench.measure.Subject;
import dev.winnow.loadgen.bench.measure.Workers;
import dev.winnow.loadgen.bench.measure.Workload;
import dev.winnow.rerank.Platform;
import dev.winnow.rerank.SearchDepth;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.lucene.util.IOUtils;
import org.apache.lucene.util.Version;

/** One run of {@code winnow bench}. Run one at a time: it reads the whole process's counters. */
public final class Bench {
  /** A run's results in three forms: a table for the terminal, JSON, and an SVG chart. */
  public record Output(String table, String json, String chart) {}

  private final BenchOptions options;
  private final Consumer<String> progress;
  private final Map<IndexKind, List<String>> lineup;

  /**
   * Prepares a run that will tell {@code progress} of each step.
   *
   * @throws IllegalArgumentException if the options name an unknown engine, or one is missing
   */
  public Bench(BenchOptions options, Consumer<String> progress) {
    this.options = options;
    this.progress = progress;
    lineup = Lineup.of(options.schedule().engines(), options.indexes().rebuild());
    if ((wants(Measure.FIRST_COLD) || wants(Measure.MEMORY))
        && lineup.keySet().stream().noneMatch(WinnowKind.class::isInstance)) {
      throw new IllegalArgumentException("--measure first-cold and memory need the winnow engine");
    }
  }

  /** Reads the data, builds what is missing, and measures. */
  public Output run() throws IOException {
    Input input = options.input();
    Dataset data =
        new Dataset(
            VectorFiles.readVectors(input.base(), Role.BASE, input.limit()),
            VectorFiles.readVectors(input.queries(), Role.QUERIES, input.queryLimit()),
            options.indexes().spec().metric(),
            input.widen());
    BenchReport report = run(data);
    return new Output(ReportTable.of(report), BenchJson.pretty(report), ReportChart.of(report));
  }

  BenchReport run(Dataset data) throws IOException {
    atMostSize("--k", options.search().k(), data);
    atMostSize("--segments", options.indexes().spec().segments(), data);
    Path kept = options.indexes().work();
    Path work = kept == null ? Files.createTempDirectory("winnow-bench") : kept;
    try (Workers workers = new Workers()) {
      IndexShelf shelf = new IndexShelf(work, data, progress);
      if (evicts()) {
        Residency.checkPossible(shelf.root());
      }
      if (options.measures().isEmpty()) {
        List<IndexShelf.Build> builds = obtain(shelf).stream().map(Entry::build).toList();
        return new BenchReport(setup(data), List.of(), List.of(), builds, null, null, null, null);
      }
      return measure(new Workload(data, truth(data, shelf), options.search()), shelf, workers);
    } finally {
      if (kept == null) {
        IOUtils.rm(work);
      }
    }
  }

  private BenchReport measure(Workload workload, IndexShelf shelf, Workers workers)
      throws IOException {
    List<BenchReport.Indexing> indexing =
        wants(Measure.INDEXING) ? compareBuilds(workload, shelf, workers) : null;
    boolean searches = options.measures().stream().anyMatch(m -> m != Measure.INDEXING);
    List<Entry> entries = searches ? obtain(shelf) : List.of();
    List<Closeable> open = new ArrayList<>();
    try {
      List<Subject> subjects = new ArrayList<>();
      for (Entry entry : entries) {
        OpenIndex index = entry.kind().open(entry.index(), entry.spec(), workers);
        open.add(index);
        subjects.add(
            new Subject(
                entry,
                index,
                Objects.requireNonNull(lineup.get(entry.kind())),
                workload.frontier(entry, index, progress)));
      }
      MemoryUse.Result memory = wants(Measure.MEMORY) ? memory(subjects, workload) : null;
      DeviceFloor.Result floor =
          wants(Measure.FLOOR) ? DeviceFloor.measure(subjects.getFirst().index(), workers) : null;
      Double pageMicros = floor == null ? null : floor.pageMicros();
      List<BenchReport.Row> rows =
          wants(Measure.LATENCY)
              ? new LatencyTable(workload, options.schedule(), workers, pageMicros, progress)
                  .measure(subjects)
              : List.of();
      return new BenchReport(
          setup(workload.data()),
          rows,
          settings(subjects),
          entries.stream().map(Entry::build).toList(),
          indexing,
          floor,
          wants(Measure.FIRST_COLD) ? firstCold(subjects, workload) : null,
          memory);
    } finally {
      IOUtils.close(open);
    }
  }

  private List<Entry> obtain(IndexShelf shelf) throws IOException {
    BenchOptions.Indexes indexes = options.indexes();
    List<Entry> entries = new ArrayList<>();
    for (IndexKind kind : lineup.keySet()) {
      boolean rebuild = indexes.rebuild().contains(kind.name());
      entries.add(shelf.obtain(kind, indexes.spec(), indexes.threads(), rebuild));
    }
    return entries;
  }

  private TrueNeighbours truth(Dataset data, IndexShelf shelf) throws IOException {
    Path file = options.input().truth();
    return file == null
        ? TrueNeighbours.computed(data, options.search().k(), shelf.root())
        : TrueNeighbours.given(VectorFiles.readTruth(file), data, options.search().k());
  }

  /** Builds in a scratch directory, so that the kept indexes and their settings stay. */
  private List<BenchReport.Indexing> compareBuilds(
      Workload workload, IndexShelf shelf, Workers workers) throws IOException {
    BenchOptions.Search search = options.search();
    IndexSpec spec = options.indexes().spec();
    SearchDepth depth =
        SearchDepth.of(
            search.k(),
            search.oversample(),
            search.ef(),
            workload.data().dimensions(),
            spec.bits());
    int size = workload.data().size();
    Setting common = new Setting(Math.min(size, depth.candidates()), Math.min(size, depth.ef()));
    Path scratch = Files.createTempDirectory(shelf.root(), "indexing");
    try {
      IndexShelf fresh = new IndexShelf(scratch, workload.data(), progress);
      List<BenchReport.Indexing> results = new ArrayList<>();
      for (IndexKind kind : lineup.keySet()) {
        Entry entry = fresh.obtain(kind, spec, options.indexes().threads(), true);
        try (OpenIndex index = kind.open(entry.index(), entry.spec(), workers)) {
          OpenIndex.Searcher searcher = index.variants(kind.name()).getFirst().searcher();
          double recall = workload.recall(searcher, common);
          results.add(
              new BenchReport.Indexing(entry.build(), common.candidates(), common.ef(), recall));
        }
      }
      return results;
    } finally {
      IOUtils.rm(scratch);
    }
  }

  private MemoryUse.Result memory(List<Subject> subjects, Workload workload) throws IOException {
    progress.accept("Measuring memory");
    Subject winnow = winnow(subjects);
    return MemoryUse.measure(
        winnow.entry().index(), workload, winnow.frontier().getFirst().setting());
  }

  private FirstCold.Result firstCold(List<Subject> subjects, Workload workload) throws IOException {
    progress.accept("Measuring the first cold query");
    Subject winnow = winnow(subjects);
    Setting setting = winnow.frontier().getFirst().setting();
    return new FirstCold(
            (WinnowIndex) winnow.index(), workload, setting, options.schedule().hotQueries())
        .measure(options.schedule().rounds());
  }

  private static Subject winnow(List<Subject> subjects) {
    return subjects.stream().filter(s -> s.index() instanceof WinnowIndex).findAny().orElseThrow();
  }

  private List<BenchReport.Settings> settings(List<Subject> subjects) {
    List<BenchReport.Settings> settings = new ArrayList<>();
    for (Subject subject : subjects) {
      for (Frontier.Point point : subject.frontier()) {
        settings.add(
            new BenchReport.Settings(
                subject.entry().kind().name(),
                point.setting().candidates(),
                point.setting().ef(),
                point.recall(),
                point.recall() >= options.search().target()));
      }
    }
    return settings;
  }

  private BenchReport.Setup setup(Dataset data) {
    IndexSpec spec = options.indexes().spec();
    return new BenchReport.Setup(
        data.size(),
        data.dimensions(),
        data.narrowVectors()[0].length,
        data.queries().length,
        spec.metric().name().toLowerCase(Locale.ROOT),
        spec.bits(),
        spec.segments(),
        options.search().k(),
        options.search().target(),
        Runtime.getRuntime().availableProcessors(),
        Runtime.version().toString(),
        Version.LATEST.toString(),
        Platform.describe());
  }

  private boolean wants(Measure measure) {
    return options.measures().contains(measure);
  }

  private boolean evicts() {
    return wants(Measure.FLOOR)
        || wants(Measure.FIRST_COLD)
        || wants(Measure.MEMORY)
        || (wants(Measure.LATENCY) && options.schedule().coldPercents().getLast() > 0);
  }

  private static void atMostSize(String option, int value, Dataset data) {
    if (value > data.size()) {
      throw new IllegalArgumentException(
          "%s %d is more than the %d base vectors".formatted(option, value, data.size()));
    }
  }
}
