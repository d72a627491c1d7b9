package dev.winnow.cli.soak;

import dev.winnow.cli.GeneratedVectors;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.loadgen.traffic.LoadgenOptions;
import dev.winnow.loadgen.traffic.Measurement;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "overload", description = "Offer three times capacity; expect only 200 or 429.")
final class OverloadSoak extends Soak.Run {
  /** Far more than the server runs and queues, so that the excess reaches it and is refused. */
  private static final int CONNECTIONS = 1_024;

  @Option(names = "--seconds", defaultValue = "60", description = "How long the overload lasts.")
  int seconds;

  @Option(names = "--vectors", defaultValue = "50000", description = "The collection's size.")
  int count;

  private final GeneratedVectors vectors = new GeneratedVectors(384);

  @Override
  void run(Path directory) throws Exception {
    try (ServerProcess server = ServerProcess.start(directory, "1g")) {
      new SoakLoader(server.collection(), vectors::row).load(count, 2);
      server.collection().compact();
      Duration length = Duration.ofSeconds(seconds);
      LoadgenOptions full = Soak.closedLoop(100, 2 * Runtime.getRuntime().availableProcessors());
      measure(server, "warm-up", full, length.dividedBy(6));
      double capacity = measure(server, "capacity", full, length.dividedBy(6)).throughput();
      Measurement before =
          measure(server, "before", Soak.closedLoop(100, 1), Duration.ofSeconds(1));
      Measurement during =
          measure(server, "overload", Soak.openLoop(100, 3 * capacity, CONNECTIONS), length);
      Measurement after = measure(server, "after", Soak.closedLoop(100, 1), Duration.ofSeconds(1));
      System.out.printf(
          "Offered %.0f/s. In the first second after, p50 was %.2fx and p99 %.2fx what it was before%n",
          3 * capacity,
          after.latencyMs(50) / before.latencyMs(50),
          after.latencyMs(99) / before.latencyMs(99));

      Soak.check(during.errors() > 0, "nothing was refused, so this was no overload");
      Soak.check(during.errors() < during.requests(), "nothing was answered");
      Soak.check(during.errorsByKind().keySet().equals(Set.of("http_429")), "not only 200 and 429");
      Soak.check(after.errors() == 0 && server.client().isReady(), "the server did not recover");
      server.stop();
    }
  }

  private Measurement measure(
      ServerProcess server, String name, LoadgenOptions load, Duration length)
      throws InterruptedException {
    // Searches are deep so that the server, not the generator beside it, is the limit.
    load.oversample = 50.0;
    Measurement run = Soak.search(server, vectors.queries(200), load, length).measurement();
    System.out.printf(
        "%-9s %,8d sent, %,7.0f/s answered, p50 %7.2f ms, p99 %7.2f ms, errors %s%n",
        name,
        run.requests(),
        run.throughput(),
        run.latencyMs(50),
        run.latencyMs(99),
        run.errorsByKind());
    return run;
  }
}
