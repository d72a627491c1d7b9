package dev.winnow.cli.soak;

import dev.winnow.cli.GeneratedVectors;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.loader.rows.Role;
import dev.winnow.loader.rows.VectorFiles;
import dev.winnow.loadgen.traffic.LoadgenOptions;
import dev.winnow.loadgen.traffic.Measurement;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "ingest", description = "Search p99 idle against during a bulk load; HTTP's cost.")
final class IngestSoak extends Soak.Run {
  private static final int ROWS_PER_REQUEST = 5_000;

  @Option(names = "--base", description = "Vectors to load. Generated if left out.")
  Path baseFile;

  @Option(names = "--queries", description = "Queries; needed with --base.")
  Path queryFile;

  @Option(names = "--vectors", defaultValue = "100000", description = "The most vectors to load.")
  int limit;

  @Option(names = "--dimensions", defaultValue = "1024", description = "Of generated vectors.")
  int dimensions;

  @Option(names = "--k", defaultValue = "100", description = "Hits for each search.")
  int k;

  @Option(names = "--rate", defaultValue = "100", description = "Searches a second, open loop.")
  double rate;

  @Option(names = "--seconds", defaultValue = "20", description = "The length of each phase.")
  int seconds;

  @Option(
      names = "--rounds",
      defaultValue = "3",
      description = "Pairs of an idle and a busy phase.")
  int rounds;

  @Option(names = "--rewrite", description = "Replace the loaded records instead of adding more.")
  boolean rewrite;

  private float[][] base;
  private IntFunction<float[]> rows;
  private int nextRow;
  private float[][] queries;

  @Override
  void run(Path directory) throws Exception {
    readOrGenerate();
    try (ServerProcess server = ServerProcess.start(directory, "1g")) {
      SoakLoader loader = new SoakLoader(server.collection(), rows);
      loader.load(base.length, 1);
      server.awaitMerges();
      System.out.printf(
          "%,d vectors of %d dimensions in %d segments, k = %d%n",
          base.length, base[0].length, server.collection().info().segments(), k);

      measure(server, Soak.closedLoop(k, 1));
      Measurement hot = measure(server, Soak.closedLoop(k, 1));
      double added = hot.latencyMs(50) - hot.serverMs(50);
      System.out.printf(
          "HTTP: client p50 %.3f ms - took_ms p50 %.3f ms = %.3f ms, or %.0f%%%n",
          hot.latencyMs(50), hot.serverMs(50), added, 100 * added / hot.serverMs(50));

      double[] ratios = new double[rounds];
      for (int round = 0; round < rounds; round++) {
        server.awaitMerges();
        ratios[round] = compare(server, loader);
      }
      System.out.printf(
          "Search p99 during a load is %.2fx idle (median of %d rounds)%n",
          Soak.median(ratios), rounds);
      server.stop();
    }
  }

  private void readOrGenerate() throws IOException {
    Soak.check((baseFile == null) == (queryFile == null), "--base and --queries go together");
    if (baseFile == null) {
      GeneratedVectors vectors = new GeneratedVectors(dimensions);
      base = IntStream.range(0, limit).mapToObj(vectors::row).toArray(float[][]::new);
      queries = vectors.queries(1_000);
      rows = row -> row < limit ? base[row] : vectors.row(row);
    } else {
      base = VectorFiles.readVectors(baseFile, Role.BASE, limit);
      queries = VectorFiles.readVectors(queryFile, Role.QUERIES);
      rows = row -> row < base.length ? base[row] : blend(row);
    }
    nextRow = rewrite ? 0 : base.length;
  }

  /** A new vector near one of the file's. Exact copies would cost the graph nothing. */
  private float[] blend(int row) {
    float[] vector = base[row % base.length].clone();
    float[] other = base[new Random(row).nextInt(base.length)];
    for (int i = 0; i < vector.length; i++) {
      vector[i] += other[i] / 2;
    }
    return vector;
  }

  private double compare(ServerProcess server, SoakLoader loader) throws Exception {
    LoadgenOptions open = Soak.openLoop(k, rate, 32);
    Measurement idle = measure(server, open);
    AtomicBoolean done = new AtomicBoolean();
    try (ExecutorService thread = Executors.newSingleThreadExecutor()) {
      Future<Double> writeRate = thread.submit(() -> write(loader, done));
      Measurement busy;
      try {
        busy = measure(server, open);
      } finally {
        done.set(true);
      }
      System.out.printf(
          "idle p50 %.2f p99 %.2f ms; loading %,.0f records/s: p50 %.2f p99 %.2f ms%n",
          idle.latencyMs(50),
          idle.latencyMs(99),
          writeRate.get(),
          busy.latencyMs(50),
          busy.latencyMs(99));
      return busy.latencyMs(99) / idle.latencyMs(99);
    }
  }

  /** Writes as fast as the server allows, and returns that rate. */
  private double write(SoakLoader loader, AtomicBoolean done) throws InterruptedException {
    long start = System.nanoTime();
    long written = 0;
    while (!done.get()) {
      int from = rewrite ? nextRow % base.length : nextRow;
      nextRow = Math.min(rewrite ? base.length : Integer.MAX_VALUE, from + ROWS_PER_REQUEST);
      loader.stream(from, nextRow);
      written += nextRow - from;
    }
    return written * 1e9 / (System.nanoTime() - start);
  }

  private Measurement measure(ServerProcess server, LoadgenOptions load)
      throws InterruptedException {
    return Soak.succeed(server, queries, load, seconds).measurement();
  }
}
