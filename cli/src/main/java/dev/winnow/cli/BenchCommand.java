package dev.winnow.cli;

import dev.winnow.cli.output.Failures;
import dev.winnow.loadgen.bench.BenchOptions;
import dev.winnow.loadgen.bench.BenchOptions.Measure;
import dev.winnow.loadgen.bench.IndexSpec;
import dev.winnow.loadgen.bench.run.Bench;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code winnow bench}: the options of {@link Bench}. */
@Command(
    name = "bench",
    description = "Compare read paths in one process, at equal recall, from hot to all cold.")
final class BenchCommand implements Callable<Integer> {
  @Spec CommandSpec spec;

  @Option(names = "--base", required = true, paramLabel = "FILE", description = "Vectors to index.")
  Path base;

  @Option(
      names = "--queries",
      required = true,
      paramLabel = "FILE",
      description = "Query vectors: half are timed, and settings are found on the other half.")
  Path queries;

  @Option(
      names = "--truth",
      paramLabel = "FILE",
      description = "Each query's neighbours. Default: computed, and kept in --work.")
  @Nullable Path truth;

  @Option(names = "--limit", paramLabel = "N", description = "Index only the first N vectors.")
  int limit = Integer.MAX_VALUE;

  @Option(
      names = "--query-limit",
      paramLabel = "N",
      description = "Use only the first N queries. Default: ${DEFAULT-VALUE}.")
  int queryLimit = 1000;

  @Option(
      names = "--widen",
      paramLabel = "D",
      description = "Widen the vectors to D dimensions, keeping their neighbours.")
  @Nullable Integer widen;

  @Option(
      names = "--metric",
      paramLabel = "NAME",
      description = "cosine, dot or euclidean. Default: ${DEFAULT-VALUE}.")
  String metric = "cosine";

  @Option(names = "--bits", paramLabel = "N", description = "1, 2 or 4. Default: ${DEFAULT-VALUE}.")
  int bits = 1;

  @Option(
      names = "--segments",
      paramLabel = "N",
      description = "Equal segments in each index. Default: ${DEFAULT-VALUE}.")
  int segments = 1;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Threads that build an index. Default: ${DEFAULT-VALUE}.")
  int threads = 1;

  @Option(
      names = "--work",
      paramLabel = "DIR",
      description = "Keep indexes and settings here and reuse them. Default: keep nothing.")
  @Nullable Path work;

  @Option(
      names = "--rebuild",
      split = ",",
      paramLabel = "INDEX",
      description = "Build these again: winnow, lucene, jvector.")
  Set<String> rebuild = Set.of();

  @Option(names = "--build-only", description = "Build the indexes and stop.")
  boolean buildOnly;

  @Option(names = "--k", paramLabel = "N", description = "Hits. Default: ${DEFAULT-VALUE}.")
  int k = 100;

  @Option(
      names = "--recall",
      paramLabel = "R",
      description = "What every engine must reach. Default: 0.99 from k = 100 up, 0.97 below.")
  @Nullable Double recall;

  @Option(
      names = "--oversample",
      paramLabel = "X",
      description = "Fix every engine's candidates for each hit, whatever its recall.")
  @Nullable Double oversample;

  @Option(names = "--ef", paramLabel = "N", description = "Fix the graph search's width.")
  @Nullable Integer ef;

  @Option(
      names = "--engines",
      split = ",",
      paramLabel = "NAME",
      defaultValue = "winnow,lucene,lucene-prefetch",
      description =
          "Default: ${DEFAULT-VALUE}. Also winnow-never, -always, -if-missing, -power-of-two and"
              + " -slow-climb; any winnow engine with -inline added; policies, for all of those;"
              + " and jvector.")
  List<String> engines;

  @Option(
      names = "--cold",
      split = ",",
      paramLabel = "PERCENT",
      defaultValue = "0,10,100",
      description = "Share of the vectors' pages that is on disk. Default: ${DEFAULT-VALUE}.")
  List<Integer> cold;

  @Option(
      names = "--clients",
      split = ",",
      paramLabel = "N",
      defaultValue = "1",
      description = "Concurrent clients. Default: ${DEFAULT-VALUE}.")
  List<Integer> clients;

  @Option(
      names = "--samples",
      paramLabel = "N",
      description = "Timed queries for each engine and regime. Default: ${DEFAULT-VALUE}.")
  int samples = 2000;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Parts the samples are split into, for the spread. Default: ${DEFAULT-VALUE}.")
  int rounds = 5;

  @Option(
      names = "--measure",
      split = ",",
      paramLabel = "WHAT",
      defaultValue = "latency",
      description = "latency (the default), settings, floor, first-cold, memory, indexing.")
  List<String> measures;

  @Option(
      names = "--hot-queries",
      paramLabel = "N",
      description = "The hot stretch before first-cold's query. Default: ${DEFAULT-VALUE}.")
  int hotQueries = 10_000;

  @Option(names = "--json", paramLabel = "OUT", description = "Write the results as JSON.")
  @Nullable Path json;

  @Option(names = "--chart", paramLabel = "OUT", description = "Write the latencies as an SVG.")
  @Nullable Path chart;

  @Override
  public Integer call() throws IOException {
    PrintWriter err = spec.commandLine().getErr();
    Bench bench;
    try {
      checkWritable("--json", json);
      checkWritable("--chart", chart);
      bench = new Bench(options(), step -> err.println(Failures.printable(step)));
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
    Bench.Output output = bench.run();
    spec.commandLine().getOut().append(output.table()).flush();
    if (json != null) {
      Files.writeString(json, output.json());
    }
    if (chart != null) {
      Files.writeString(chart, output.chart());
    }
    return 0;
  }

  private BenchOptions options() {
    if (buildOnly && work == null) {
      throw new IllegalArgumentException("--build-only needs --work, to keep what it builds");
    }
    return new BenchOptions(
        new BenchOptions.Input(base, queries, truth, limit, queryLimit, widen),
        new BenchOptions.Indexes(work, IndexSpec.of(metric, bits, segments), threads, rebuild),
        new BenchOptions.Search(k, recall, oversample, ef),
        new BenchOptions.Schedule(engines, cold, clients, samples, rounds, hotQueries),
        buildOnly ? Set.of() : measures());
  }

  private Set<Measure> measures() {
    Set<Measure> chosen = EnumSet.noneOf(Measure.class);
    for (String name : measures) {
      try {
        chosen.add(Measure.valueOf(name.replace('-', '_').toUpperCase(Locale.ROOT)));
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "--measure takes latency, settings, floor, first-cold, memory or indexing, not " + name,
            e);
      }
    }
    return chosen;
  }

  /** A run takes minutes, so a path that will fail is refused before it starts. */
  private void checkWritable(String option, @Nullable Path file) throws IOException {
    if (file == null) {
      return;
    }
    if (work != null && file.toAbsolutePath().startsWith(work.toAbsolutePath())) {
      Files.createDirectories(work);
    }
    Path existing = Files.exists(file) ? file : file.toAbsolutePath().getParent();
    if (Files.isDirectory(file) || existing == null || !Files.isWritable(existing)) {
      throw new IllegalArgumentException(option + " " + file + " cannot be written");
    }
  }
}
