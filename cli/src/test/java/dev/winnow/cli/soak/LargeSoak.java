package dev.winnow.cli.soak;

import com.sun.management.OperatingSystemMXBean;
import dev.winnow.cli.process.Child;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.Prefetch;
import dev.winnow.client.RecallMeasurement;
import dev.winnow.client.SearchRequest;
import dev.winnow.loadgen.traffic.LoadgenOptions;
import dev.winnow.loadgen.traffic.Measurement;
import dev.winnow.loadgen.traffic.Report;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "large",
    description = "More vectors than RAM, at default settings, with nothing evicted by hand.")
final class LargeSoak extends Soak.Run {
  private static final int DIMENSIONS = BlendedVectors.DIMENSIONS;
  private static final int PAGE_BYTES = 4096;
  private static final int GRADED_QUERIES = 100;
  private static final int FAVOURITE_QUERIES = 200;
  private static final int MAX_CALIBRATION_SECONDS = 1800;

  /** Enough new queries for each second that none is repeated at full speed. */
  private static final int MAX_RATE = 2_000;

  /** Deep searches turn the page cache over soonest. */
  private static final int CHURN_K = 1000;

  @Option(names = "--vectors", description = "How many. Left out, they take 1.5 times the RAM.")
  Integer vectorCount;

  @Option(names = "--data", description = "A data directory to keep, or to use again.")
  Path kept;

  @Option(names = "--k", defaultValue = "100", description = "Hits for each search.")
  int k;

  @Option(names = "--rate", defaultValue = "40", description = "Searches a second, open loop.")
  int rate;

  @Option(names = "--seconds", defaultValue = "15", description = "The length of each phase.")
  int seconds;

  @Option(names = "--rounds", defaultValue = "4", description = "Phases for each policy.")
  int rounds;

  @Option(
      names = "--churn",
      defaultValue = "12",
      description = "Floods of new queries, of 5 s each.")
  int churnPhases;

  private final BlendedVectors vectors = new BlendedVectors();

  /** A query that was sent before, even in an earlier run, would find its pages cached. */
  private long lastQuery = -System.currentTimeMillis();

  @Override
  void run(Path directory) throws Exception {
    Path data = Objects.requireNonNullElse(kept, directory.resolve("data"));
    long ram =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    int count = Objects.requireNonNullElse(vectorCount, (int) (1.5 * ram / (4 * DIMENSIONS)));
    System.out.printf(
        "%,d vectors of %d dimensions, %.2f times the RAM%n",
        count, DIMENSIONS, 4.0 * DIMENSIONS * count / ram);
    if (!Files.exists(data)) {
      load(data, count);
    }
    try (ServerProcess server = start(data)) {
      CollectionInfo info = server.collection().info();
      Soak.check(info.count() == count, "the count is " + info.count() + ", not " + count);
      System.out.printf(
          "%d segments, %,d MiB on disk; ram_bytes is %,d MiB, or %d for each vector%n",
          info.segments(), info.diskBytes() >> 20, info.ramBytes() >> 20, info.ramBytes() / count);
      churn(server);
      awaitCalibration(server);
      comparePolicies(server);
      int clients = 4 * Runtime.getRuntime().availableProcessors();
      Report flood =
          Soak.succeed(
              server, freshQueries(MAX_RATE * seconds), Soak.closedLoop(k, clients), seconds);
      System.out.printf(
          "%d clients get %,.0f searches a second%n", clients, flood.measurement().throughput());
      printMemory(server);
      grade(server, count);
      server.stop();
    }
  }

  private void load(Path data, int count) throws Exception {
    try (ServerProcess server = start(data)) {
      long start = System.nanoTime();
      new SoakLoader(server.collection(), vectors::row).load(count, 2);
      double loaded = (System.nanoTime() - start) / 1e9;
      System.out.printf("Loaded in %,.0f s, %,.0f a second%n", loaded, count / loaded);
      double settled = loaded + server.awaitMerges();
      System.out.printf("Settled by %,.0f s, %,.0f a second%n", settled, count / settled);
      server.stop();
    }
  }

  private static ServerProcess start(Path data) throws Exception {
    ProcessBuilder serve = Child.winnow("serve", "--data", data, "--port", 0);

    long start = System.nanoTime();
    ServerProcess server = new ServerProcess(serve);
    System.out.printf("Ready after %.1f s%n", (System.nanoTime() - start) / 1e9);
    return server;
  }

  /**
   * Sends the same few queries again and again between floods of new ones. A page cache that knew
   * them for favourites would read their pages only once.
   */
  private void churn(ServerProcess server) throws Exception {
    float[][] favourites = freshQueries(FAVOURITE_QUERIES);
    double start = pagesRead(server);
    double first = searchEach(server, favourites);
    double again = 0;
    for (int phase = 0; phase < churnPhases; phase++) {
      Soak.succeed(server, freshQueries(2_000), Soak.closedLoop(CHURN_K, 4), 5);
      again += searchEach(server, favourites);
    }
    System.out.printf(
        "Favourite queries read %,.0f pages at first, and %,.0f again while all read %.1f GiB%n",
        first, again, (pagesRead(server) - start) * PAGE_BYTES / (1 << 30));
  }

  /** Returns the pages read from the disk. */
  private double searchEach(ServerProcess server, float[][] queries) throws IOException {
    double before = pagesRead(server);
    for (float[] query : queries) {
      server.collection().search(SearchRequest.near(query).k(k));
    }
    return pagesRead(server) - before;
  }

  /**
   * Waits for a calibration on the queries so far, so that searches are timed and graded under one
   * effort. A run stores early results too, so it has ended only once the server is idle.
   */
  private static void awaitCalibration(ServerProcess server) throws InterruptedException {
    ProcessHandle process = ProcessHandle.of(server.child().pid()).orElseThrow();
    for (int seconds = 5; seconds <= MAX_CALIBRATION_SECONDS; seconds += 5) {
      Duration before = process.info().totalCpuDuration().orElseThrow();
      Thread.sleep(5_000);
      Duration used = process.info().totalCpuDuration().orElseThrow().minus(before);
      RecallMeasurement last = server.collection().info().measuredRecall().orElse(null);
      if (used.toMillis() < 500 && last != null && last.source().equals("queries")) {
        System.out.printf("Calibrated on %,d queries after %d s%n", last.queries(), seconds);
        return;
      }
    }
    Soak.check(false, "the server did not calibrate on its queries");
  }

  private record Phase(Prefetch policy, Measurement run, double pagesRead) {}

  private void comparePolicies(ServerProcess server) throws Exception {
    List<Prefetch> policies = List.of(Prefetch.ADAPTIVE, Prefetch.NEVER);
    List<Phase> phases = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      for (Prefetch policy : round % 2 == 0 ? policies : policies.reversed()) {
        double before = pagesRead(server);
        LoadgenOptions load = Soak.openLoop(k, rate, 32);
        load.prefetch = policy;
        Measurement run =
            Soak.succeed(server, freshQueries(rate * seconds + 1), load, seconds).measurement();
        phases.add(new Phase(policy, run, (pagesRead(server) - before) / run.requests()));
      }
    }
    for (Prefetch policy : policies) {
      List<Phase> own = phases.stream().filter(phase -> phase.policy == policy).toList();
      System.out.printf(
          "%s at %d a second: p50 %s ms, p99 %s ms; pages needed %s, read %s%n",
          policy,
          rate,
          spread(own, phase -> phase.run.latencyMs(50)),
          spread(own, phase -> phase.run.latencyMs(99)),
          spread(own, phase -> phase.run.pagesPerQuery()),
          spread(own, Phase::pagesRead));
    }
  }

  /** The median, then the least and the most. */
  private static String spread(List<Phase> phases, ToDoubleFunction<Phase> figure) {
    DoubleSummaryStatistics all = phases.stream().mapToDouble(figure).summaryStatistics();
    double median = Soak.median(phases.stream().mapToDouble(figure).toArray());
    return "%.1f (%.1f to %.1f)".formatted(median, all.getMin(), all.getMax());
  }

  private void grade(ServerProcess server, int count) {
    float[][] queries = vectors.queries(GRADED_QUERIES);
    List<List<String>> truth = GeneratedNeighbours.of(vectors, count, queries, k);
    for (int hits : List.of(Math.min(10, k), k)) {
      long found = 0;
      for (int q = 0; q < queries.length; q++) {
        List<String> right = truth.get(q).subList(0, hits);
        found +=
            server.collection().search(SearchRequest.near(queries[q]).k(hits)).hits().stream()
                .filter(hit -> right.contains(hit.id()))
                .count();
      }
      System.out.printf("Recall at k = %d: %.3f%n", hits, (double) found / hits / queries.length);
    }
  }

  private float[][] freshQueries(int count) {
    return IntStream.range(0, count)
        .mapToObj(_ -> vectors.row(--lastQuery))
        .toArray(float[][]::new);
  }

  /** The collector's heap is shared memory to the kernel. Mapped files are page cache. */
  private static void printMemory(ServerProcess server) throws IOException {
    System.out.printf(
        "Serving, the process holds %,.0f MiB off the heap and %,.0f MiB of heap%n",
        Soak.offHeapBytes(server) / (1 << 20),
        Soak.procCounter(server, "status", "RssShmem:") / 1024);
  }

  private static double pagesRead(ServerProcess server) throws IOException {
    return Soak.procCounter(server, "io", "read_bytes:") / PAGE_BYTES;
  }
}
