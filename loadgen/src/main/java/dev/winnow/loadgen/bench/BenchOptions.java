package dev.winnow.loadgen.bench;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What {@code winnow bench} runs. The command mixes these options in. */
public final class BenchOptions {
  private static final String DEFAULT = " Default: ${DEFAULT-VALUE}.";
  private static final List<String> MEASURES =
      List.of("latency", "settings", "floor", "indexing", "tokens");

  @Option(names = "--base", required = true, paramLabel = "FILE", description = "Vectors to index.")
  Path base;

  @Option(
      names = "--queries",
      required = true,
      paramLabel = "FILE",
      description = "Query vectors: half are timed, and settings are found on the other half.")
  Path queries;

  @Option(names = "--truth", paramLabel = "FILE", description = "Neighbours. Default: computed.")
  @Nullable Path truth;

  @Option(names = "--limit", paramLabel = "N", description = "Index only the first N vectors.")
  int limit = Integer.MAX_VALUE;

  @Option(names = "--query-limit", paramLabel = "N", description = "The most queries." + DEFAULT)
  int queryLimit = 1000;

  @Option(names = "--widen", paramLabel = "D", description = "Rotate vectors into D dimensions.")
  @Nullable Integer widen;

  @Option(names = "--metric", description = "cosine (the default), dot or euclidean.")
  Metric metric = Metric.COSINE;

  @Option(
      names = "--bits",
      paramLabel = "N",
      description = "1, 2 or 4. Default: by width, as in a new collection.")
  @Nullable Integer bits;

  @Option(names = "--segments", paramLabel = "N", description = "Equal segments." + DEFAULT)
  int segments = 1;

  @Option(names = "--threads", paramLabel = "N", description = "Indexing threads." + DEFAULT)
  int threads = 1;

  @Option(names = "--work", paramLabel = "DIR", description = "Keep and reuse indexes here.")
  @Nullable Path work;

  @Option(names = "--rebuild", split = ",", paramLabel = "INDEX", description = "Build it again.")
  Set<String> rebuild = Set.of();

  @Option(names = "--build-only", description = "Build the indexes and stop.")
  boolean buildOnly;

  @Option(names = "--k", paramLabel = "N", description = "Hits for each query." + DEFAULT)
  int k = 100;

  @Option(
      names = "--recall",
      paramLabel = "R",
      description = "What every engine must reach. Default: 0.99 from k = 100 up, 0.97 below.")
  @Nullable Double recall;

  @Option(names = "--oversample", paramLabel = "X", description = "Fix the candidates per hit.")
  @Nullable Double oversample;

  @Option(names = "--ef", paramLabel = "N", description = "Fix the graph search's width.")
  @Nullable Integer ef;

  @Option(
      names = "--engines",
      split = ",",
      paramLabel = "NAME",
      description = {
        "Also winnow-never, -always, -if-missing, -power-of-two and -slow-climb; any winnow engine",
        "with -inline added; policies, for all of those; jvector and jvector-pq." + DEFAULT
      })
  List<String> engines = List.of("winnow", "winnow-fixed", "lucene", "lucene-prefetch");

  @Option(names = "--cold", split = ",", description = "Percent of the vectors on disk." + DEFAULT)
  List<Integer> cold = List.of(0, 10, 100);

  @Option(names = "--clients", split = ",", description = "Concurrent clients." + DEFAULT)
  List<Integer> clients = List.of(1);

  @Option(names = "--samples", paramLabel = "N", description = "Timed queries per row." + DEFAULT)
  int samples = 2000;

  @Option(names = "--rounds", paramLabel = "N", description = "Parts of the samples." + DEFAULT)
  int rounds = 5;

  @Option(
      names = "--measure",
      split = ",",
      paramLabel = "WHAT",
      description = "latency (the default), settings, floor, indexing; or tokens, for MaxSim.")
  List<String> measures = List.of("latency");

  /** Where indexes are kept, or null for a directory that is deleted afterwards. */
  public @Nullable Path work() {
    return work;
  }

  IndexSpec spec(Dataset data) {
    int chosen = bits != null ? bits : Winnow1VectorsFormat.defaultBits(data.dimensions());
    return new IndexSpec(metric, chosen, segments);
  }

  double targetRecall() {
    return recall != null ? recall : k >= 100 ? 0.99 : 0.97;
  }

  boolean fixesDepth() {
    return oversample != null || ef != null;
  }

  boolean wants(String measure) {
    return !buildOnly && measures.stream().anyMatch(measure::equalsIgnoreCase);
  }

  int rounds() {
    return Math.min(rounds, samples);
  }

  /** Refuses a senseless value with an {@link IllegalArgumentException} that names its option. */
  void check() {
    require(
        bits == null || bits == 1 || bits == 2 || bits == 4,
        "--bits must be 1, 2 or 4, not " + bits);
    requireRange("--segments", segments, Integer.MAX_VALUE);
    requireRange("--limit", limit, Integer.MAX_VALUE);
    requireRange("--query-limit", queryLimit, Integer.MAX_VALUE);
    requireRange("--widen", widen == null ? 1 : widen, 4096);
    requireRange("--threads", threads, 256);
    requireRange("--k", k, Integer.MAX_VALUE);
    requireRange("--samples", samples, 10_000_000);
    requireRange("--rounds", rounds, Integer.MAX_VALUE);

    clients.forEach(count -> requireRange("--clients", count, 1024));
    cold.forEach(c -> require(c >= 0 && c <= 100, "--cold must be percentages, not " + c));
    require(targetRecall() > 0 && targetRecall() <= 1, "--recall must be above 0 and at most 1");
    require(oversample == null || oversample >= 1, "--oversample must be at least 1");
    require(ef == null || ef >= k, "--ef must be at least --k, which is " + k);
    require(!buildOnly || work != null, "--build-only needs --work, to keep what it builds");
    require(
        !engines.isEmpty() && !cold.isEmpty() && !clients.isEmpty(),
        "--engines, --cold and --clients each need a value");
    if (measures.stream().anyMatch("tokens"::equalsIgnoreCase)) {
      require(
          measures.size() == 1
              && !buildOnly
              && widen == null
              && truth == null
              && !fixesDepth()
              && clients.equals(List.of(1)),
          "--measure tokens takes no other measure, nor --build-only, --widen, --truth,"
              + " --oversample, --ef or --clients");
      require(
          metric != Metric.EUCLIDEAN && targetRecall() < 1,
          "--measure tokens needs the cosine or dot metric, and a --recall below 1");
    }
    for (String name : measures) {
      require(
          MEASURES.stream().anyMatch(name::equalsIgnoreCase),
          "--measure takes " + MEASURES + ", not " + name);
    }
  }

  private static void requireRange(String option, int value, int most) {
    String range = most == Integer.MAX_VALUE ? "at least 1" : "1 to " + most;
    require(value >= 1 && value <= most, option + " must be " + range + ", not " + value);
  }

  static void require(boolean holds, String message) {
    if (!holds) {
      throw new IllegalArgumentException(message);
    }
  }
}
