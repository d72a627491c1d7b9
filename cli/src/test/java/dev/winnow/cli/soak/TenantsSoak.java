package dev.winnow.cli.soak;

import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.Hit;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.Write;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "tenants", description = "Fill many small collections, kill, restart and search.")
final class TenantsSoak extends Soak.Run {
  private static final int WRITES = 8;
  private static final int CLIENTS = 4;

  @Option(names = "--collections", defaultValue = "5000", description = "How many there are.")
  int collections;

  @Override
  void run(Path directory) throws Exception {
    try (ServerProcess server = ServerProcess.start(directory, "1g");
        ExecutorService clients = Executors.newFixedThreadPool(CLIENTS)) {
      IntStream.range(0, collections)
          .mapToObj(n -> CompletableFuture.runAsync(() -> fill(server, n), clients))
          .toList()
          .forEach(CompletableFuture::join);
      report("filled", server);
    }
    long start = System.nanoTime();
    try (ServerProcess server = ServerProcess.start(directory, "1g")) {
      System.out.printf("Ready %.1f s after a kill%n", (System.nanoTime() - start) / 1e9);
      double[] millis = new double[collections];
      for (int n = 0; n < collections; n++) {
        SearchRequest search = SearchRequest.near(vector(n, 0));
        start = System.nanoTime();
        List<Hit> hits = server.client().collection("t" + n).search(search).hits();
        millis[n] = (System.nanoTime() - start) / 1e6;
        Soak.check(
            hits.size() == WRITES && hits.getFirst().id().equals("0"), "t" + n + " is wrong");
      }
      System.out.printf(
          "A collection's first search took %.1f ms at the median%n", Soak.median(millis));
      report("searched", server);
      server.stop();
    }
  }

  private static void fill(ServerProcess server, int tenant) {
    CollectionClient collection = server.client().collection("t" + tenant);
    for (int i = 0; i < WRITES; i++) {
      Write record =
          Write.upsert(Integer.toString(i), vector(tenant, i))
              .text("note")
              .metadata(Map.of("n", i, "s", "a"));
      collection.bulk(List.of(record));
    }
  }

  private static float[] vector(int tenant, int record) {
    Random random = new Random((long) tenant * WRITES + record);
    float[] vector = new float[64];
    for (int i = 0; i < vector.length; i++) {
      vector[i] = (float) random.nextGaussian();
    }
    return vector;
  }

  private static void report(String stage, ServerProcess server) {
    System.out.printf(
        "%s: %.0f open, %.0f files mapped, %.0f descriptors, at most %.0f threads%n",
        stage,
        server.metric("winnow_collections_open"),
        server.metric("winnow_mapped_files"),
        server.metric("process_files_open_files"),
        server.metric("jvm_threads_peak_threads"));
  }
}
