package dev.winnow.cli.benchmark;

import dev.winnow.cli.demo.GeneratedVectors;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.Write;
import dev.winnow.loadgen.traffic.HttpConnection;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.lucene.util.IOUtils;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Times the same hot searches, against a server process on loopback, with each HTTP client in turn.
 * The server's work is the same for all, so a difference is what a client adds to a measurement.
 */
@Command(
    name = "benchmark http",
    mixinStandardHelpOptions = true,
    showDefaultValues = true,
    description = "The load generator's HTTP connection against the JDK's client.")
public final class HttpClientsBenchmark implements Callable<Integer> {
  private static final int DIMENSIONS = 384;
  private static final String PATH = "/search";

  @Option(names = "--rows", description = "Generated vectors to search.")
  private int rows = 20_000;

  @Option(names = "--queries", description = "Searches for each client in each round.")
  private int queries = 2_000;

  @Option(names = "--rounds", description = "Timed rounds, after as many to warm up.")
  private int rounds = 10;

  /** Sends the search with this number, reads the whole reply and returns its status. */
  private interface Sender {
    int send(int query) throws IOException, InterruptedException;
  }

  private record Way(String name, Sender sender, Timings timings) {}

  public static void main(String[] args) {
    System.exit(new CommandLine(new HttpClientsBenchmark()).execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Path data = Files.createTempDirectory("winnow-http");
    try (ServerProcess server = ServerProcess.start(data, "1g")) {
      var vectors = new GeneratedVectors(DIMENSIONS);
      server
          .collection()
          .bulk(
              IntStream.range(0, rows)
                  .mapToObj(i -> Write.upsert("r" + i, vectors.row(i)))
                  .toList());
      server.collection().compact();
      compare(
          server,
          Stream.of(vectors.queries(queries))
              .map(query -> SearchRequest.near(query).toJson())
              .toList());
    } finally {
      IOUtils.rm(data);
    }
    return 0;
  }

  private void compare(ServerProcess server, List<byte[]> bodies)
      throws IOException, InterruptedException {
    List<byte[]> raw =
        bodies.stream().map(body -> HttpConnection.post(server.client(), PATH, body)).toList();
    List<HttpRequest> built =
        bodies.stream()
            .map(
                body ->
                    HttpRequest.newBuilder(server.url().resolve(PATH))
                        .header("Content-Type", "application/json")
                        .POST(BodyPublishers.ofByteArray(body))
                        .build())
            .toList();
    var connection = new HttpConnection(server.client());
    try (HttpClient pooled = jdk().build();
        HttpClient direct = jdk().executor(Runnable::run).build()) {
      List<Way> ways =
          List.of(
              new Way(
                  "`HttpConnection`", query -> connection.exchange(raw.get(query)), new Timings()),
              way("JDK", pooled, built),
              way("JDK, with no executor threads", direct, built));
      List<Way> order = new ArrayList<>(ways);
      for (int round = -rounds; round < rounds; round++) {
        Collections.rotate(order, 1);
        for (Way way : order) {
          time(way.sender(), round < 0 ? new Timings() : way.timings());
        }
      }
      print(ways);
    } finally {
      connection.close();
    }
  }

  private static HttpClient.Builder jdk() {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY);
  }

  private static Way way(String name, HttpClient client, List<HttpRequest> requests) {
    return new Way(
        name,
        query -> client.send(requests.get(query), BodyHandlers.ofByteArray()).statusCode(),
        new Timings());
  }

  private void time(Sender sender, Timings timings) throws IOException, InterruptedException {
    for (int query = 0; query < queries; query++) {
      long start = System.nanoTime();
      int status = sender.send(query);
      timings.add(System.nanoTime() - start);
      if (status != 200) {
        throw new IOException("a search was answered with " + status);
      }
    }
  }

  private void print(List<Way> ways) {
    System.out.printf(
        "%d records of %d dimensions, k = 10, %d searches for each client.%n%n"
            + "| Client | p50 ms | p99 ms | p50 over the first | p99 over the first |%n|%s%n",
        rows, DIMENSIONS, queries * rounds, "---|".repeat(5));
    Timings first = ways.getFirst().timings();
    for (Way way : ways) {
      double p50 = way.timings().millisAt(0.5);
      double p99 = way.timings().millisAt(0.99);
      System.out.printf(
          "| %s | %.3f | %.3f | %.2fx | %.2fx |%n",
          way.name(), p50, p99, p50 / first.millisAt(0.5), p99 / first.millisAt(0.99));
    }
  }
}
