package dev.winnow.cli.soak;

import dev.winnow.cli.GeneratedVectors;
import dev.winnow.cli.process.Child;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.loadgen.traffic.LoadgenOptions;
import dev.winnow.loadgen.traffic.Measurement;
import dev.winnow.loadgen.traffic.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "scale",
    description = "100,000 against 1,000,000 vectors of 1,024-d in a 1 GB heap.")
final class ScaleSoak extends Soak.Run {
  private static final String HEAP = "1g";
  private static final int ROUNDS = 3;

  @Option(names = "--small", defaultValue = "100000", description = "The smaller collection.")
  int smallCount;

  @Option(names = "--large", defaultValue = "1000000", description = "The larger collection.")
  int largeCount;

  @Option(names = "--k", defaultValue = "100", description = "Hits for each search.")
  int k;

  @Option(names = "--oversample", defaultValue = "3", description = "For both collections.")
  double oversample;

  @Option(names = "--seconds", defaultValue = "5", description = "The length of each measurement.")
  int seconds;

  @Option(names = "--compact", description = "Merge to one segment, as part of the indexing time.")
  boolean compact;

  private final GeneratedVectors vectors = new GeneratedVectors(1024);

  /** A freshly started server's own memory, without the page cache, and what it says it needs. */
  private record Memory(double offHeap, double liveHeap, long reported) {}

  @Override
  void run(Path directory) throws Exception {
    Path small = directory.resolve("small");
    Path large = directory.resolve("large");
    try (ServerProcess smaller = ServerProcess.start(small, HEAP);
        ServerProcess larger = ServerProcess.start(large, HEAP)) {
      double smallRate = index(smaller, smallCount);
      System.out.printf(
          "Indexing keeps %.2fx of its rate%n", index(larger, largeCount) / smallRate);
      compareSearches(smaller, larger);
      smaller.stop();
      larger.stop();
    }
    // The difference between two servers leaves out what the JVM needs for itself.
    Memory from = memory(small);
    Memory to = memory(large);
    double added = largeCount - smallCount;
    System.out.printf(
        "Each further vector, with its id: %.0f bytes off-heap + %.0f of live heap; ram_bytes says %.0f%n",
        (to.offHeap() - from.offHeap()) / added,
        (to.liveHeap() - from.liveHeap()) / added,
        (to.reported() - from.reported()) / added);
  }

  private double index(ServerProcess server, int count) throws Exception {
    // Without this the smaller load would pay for most of the JIT's work, and flatter the larger.
    CollectionClient scratch = server.client().collection("warm-up");
    new SoakLoader(scratch, vectors::row).load(smallCount / 5, 2);
    scratch.compact();
    scratch.drop();

    long start = System.nanoTime();
    new SoakLoader(server.collection(), vectors::row).load(count, 2);
    double loaded = (System.nanoTime() - start) / 1e9;
    if (compact) {
      server.collection().compact();
    }
    double merged = (System.nanoTime() - start) / 1e9 + server.awaitMerges();
    CollectionInfo info = server.collection().info();
    Soak.check(info.count() == count, "the count is " + info.count() + ", not " + count);
    System.out.printf(
        "%,d vectors: loaded in %.1f s, merged by %.1f s, %,.0f/s; %d segments, %,d MiB on disk%n",
        count, loaded, merged, count / merged, info.segments(), info.diskBytes() >> 20);
    return count / merged;
  }

  private void compareSearches(ServerProcess smaller, ServerProcess larger)
      throws InterruptedException {
    // Exact searches read every vector, so this pass also makes them all hot.
    for (ServerProcess server : List.of(smaller, larger)) {
      Report report = search(server, /* grades= */ true);
      System.out.printf(
          "%,d vectors: recall@%d %.4f at oversample %s%n",
          server.collection().count(), k, report.recall().orElseThrow(), oversample);
      report.warnings().forEach(System.out::println);
    }
    double[] ratios = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      Measurement small = search(smaller, /* grades= */ false).measurement();
      Measurement large = search(larger, /* grades= */ false).measurement();
      ratios[round] = large.serverMs(50) / small.serverMs(50);
      System.out.printf(
          "Hot p50, smaller and larger: took_ms %.2f and %.2f; over HTTP %.2f and %.2f%n",
          small.serverMs(50), large.serverMs(50), small.latencyMs(50), large.latencyMs(50));
    }
    System.out.printf("The hot p50 of took_ms grows %.2fx%n", Soak.median(ratios));
  }

  private Report search(ServerProcess server, boolean grades) throws InterruptedException {
    LoadgenOptions load = Soak.closedLoop(k, 1);
    load.oversample = oversample;
    load.ef = (int) Math.ceil(k * oversample);
    load.noRecall = !grades;
    load.warmUp = Duration.ofSeconds(seconds);
    return Soak.succeed(server, vectors.queries(1_000), load, seconds);
  }

  private Memory memory(Path data) throws IOException, InterruptedException {
    ProcessBuilder serve = ServerProcess.serve(data, HEAP);
    // ZGC's heap is shared memory to the kernel, which leaves RssAnon to count the rest.
    serve.environment().put("WINNOW_JAVA_OPTS", "-XX:+UseZGC -Xmx" + HEAP);
    try (ServerProcess server = new ServerProcess(serve)) {
      long reported = server.collection().info().ramBytes();
      long pid = server.child().pid();
      Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
      Child.run(Child.command(jcmd, pid, "System.trim_native_heap")).output();
      // The histogram collects first, and its last line totals the objects that are left.
      String total = Child.run(Child.command(jcmd, pid, "GC.class_histogram")).output().strip();
      double liveHeap = Double.parseDouble(total.substring(total.lastIndexOf(' ') + 1));
      double offHeap = Soak.offHeapBytes(server);
      server.stop();
      return new Memory(offHeap, liveHeap, reported);
    }
  }
}
