package dev.winnow.cli;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.Hit;
import dev.winnow.client.Include;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.Write;
import dev.winnow.loadgen.traffic.LoadGenerator;
import dev.winnow.loadgen.traffic.LoadgenOptions;
import dev.winnow.loadgen.traffic.Measurement;
import dev.winnow.loadgen.traffic.Report;
import dev.winnow.server.ServerOption;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code winnow demo}: the whole path, over HTTP, with nothing to download or set up. */
@Command(
    name = "demo",
    description = "Start a server, load generated vectors, search them, and stop.")
final class DemoCommand extends Subcommand {
  private static final int DIMENSIONS = 384;
  private static final int QUERIES = 200;

  @Option(names = "--keep", description = "Keep serving afterwards, until Ctrl-C.")
  private boolean keep;

  @Option(
      names = "--port",
      paramLabel = "N",
      defaultValue = "0",
      description = "The port to listen on. Default: a free one.")
  private int port;

  @Option(
      names = "--vectors",
      paramLabel = "N",
      defaultValue = "20000",
      description = "How many vectors to load. Default: ${DEFAULT-VALUE}.")
  private int count;

  @Option(
      names = "--duration",
      paramLabel = "SECONDS",
      defaultValue = "3",
      description =
          "How long to measure, after a warm-up four times as long. Default: ${DEFAULT-VALUE}.")
  private double seconds;

  @Override
  boolean run() throws IOException, InterruptedException {
    require(
        count >= 1 && port >= 0 && port <= 65_535 && seconds >= 0.1 && seconds <= 3_600,
        "--vectors must be at least 1, --port from 0 to 65535, and --duration from 0.1 to 3600");
    // The server's own log lines would bury the few that the demo is about.
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "warn");
    DemoServer server = new DemoServer();
    try (ShutdownHook hook = ShutdownHook.closing(server, command())) {
      URI url = server.start(port);
      boolean succeeded;
      try (WinnowClient client = WinnowClient.create(url.toString())) {
        GeneratedVectors vectors = new GeneratedVectors(DIMENSIONS);
        CollectionClient collection = client.collection(WinnowClient.DEFAULT_COLLECTION);
        load(collection, vectors);
        showSearch(collection, vectors);
        succeeded = measure(client, vectors);
      }
      if (keep && succeeded) {
        out().println();
        print("Try: curl %s/search -d '{\"id\": \"0\", \"k\": 3}'", url);
        hook.announceAndWait(
            "Winnow is ready at " + url + " (Ctrl-C stops it and deletes the data)");
      }
      return succeeded;
    }
  }

  private void load(CollectionClient collection, GeneratedVectors vectors) {
    err()
        .printf(
            Locale.ROOT, "Loading %,d generated vectors of %d dimensions...%n", count, DIMENSIONS);
    long start = System.nanoTime();
    collection.bulk(
        () -> IntStream.range(0, count).mapToObj(row -> record(vectors, row)).iterator());
    CollectionInfo info = collection.compact();
    print(
        "Indexed %,d vectors in %.1f s: %s in RAM, %s on disk",
        info.count(),
        (System.nanoTime() - start) / 1e9,
        Units.bytes(info.ramBytes()),
        Units.bytes(info.diskBytes()));
  }

  private static Write record(GeneratedVectors vectors, int row) {
    int topic = GeneratedVectors.topicOf(row);
    return Write.upsert(Integer.toString(row), vectors.row(row))
        .text("Passage " + row + ", on topic " + topic)
        .metadata(Map.of("topic", topic));
  }

  private void showSearch(CollectionClient collection, GeneratedVectors vectors) {
    SearchRequest search = SearchRequest.near(vectors.row(-1)).k(5).include(Include.TEXT);
    out().println();
    print("The nearest hits to a new vector on topic %s:", GeneratedVectors.topicOf(-1));
    out().println("        id   score  text");
    for (Hit hit : collection.search(search).hits()) {
      print("%10s  %.4f  %s", hit.id(), hit.score(), hit.text().orElse(""));
    }
    out().println();
  }

  private boolean measure(WinnowClient client, GeneratedVectors vectors)
      throws InterruptedException {
    err().println("Warming up, then measuring...");
    LoadgenOptions options = new LoadgenOptions();
    options.duration = Duration.ofMillis(Math.round(seconds * 1_000));
    // Until the JVM has compiled the server and the client, the p99 is that of its compiler.
    options.warmUp = options.duration.multipliedBy(4);
    float[][] queries = vectors.queries(QUERIES);
    Report report =
        new LoadGenerator(client, WinnowClient.DEFAULT_COLLECTION, queries, options).run();
    Measurement run = report.measurement();
    print("%,d searches over HTTP from one client, %,d errors", run.requests(), run.errors());
    report.recall().ifPresent(recall -> print("  recall@10  %.3f against exact search", recall));
    print("  p50        %.2f ms", run.latencyMs(50));
    print("  p99        %.2f ms", run.latencyMs(99));
    report.warnings().forEach(err()::println);
    return report.succeeded();
  }

  /**
   * A loopback server on a temporary directory, which closing removes. Thread-safe: a shutdown hook
   * may close it at any point, even while it starts.
   */
  private static final class DemoServer implements Closeable {
    private @Nullable Path directory;
    private @Nullable WinnowServer server;

    synchronized URI start(int port) throws IOException {
      directory = Files.createTempDirectory("winnow-demo-");
      // The exact searches that recall is measured against would fill the slow-query log.
      server =
          WinnowServer.start(
              ServerOptions.builder(directory)
                  .port(port)
                  .set(ServerOption.SLOW_QUERY, Duration.ofMinutes(1))
                  .build());
      return server.url();
    }

    @Override
    public synchronized void close() throws IOException {
      try {
        if (server != null) {
          server.close();
        }
      } finally {
        if (directory != null) {
          PathUtils.deleteDirectory(directory);
        }
      }
    }
  }
}
