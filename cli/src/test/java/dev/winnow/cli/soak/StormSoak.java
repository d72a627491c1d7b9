package dev.winnow.cli.soak;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.winnow.cli.GeneratedVectors;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.cli.soak.Ledger.Line;
import dev.winnow.client.BulkResult;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.ProblemException;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.Write;
import dev.winnow.loadgen.traffic.LoadgenOptions;
import dev.winnow.loadgen.traffic.Measurement;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "storm",
    description = "Offer ten times capacity, beside writes, exports and clients that leave.")
final class StormSoak extends Soak.Run {
  /** Far more than the server runs and queues, so that the excess reaches it and is refused. */
  private static final int CONNECTIONS = 1_024;

  /** Deep, so that the generator on the same machine can offer ten times what is served. */
  private static final int OVERSAMPLE = 400;

  private static final Duration SEARCH_TIMEOUT = Duration.ofMillis(750);

  @Option(names = "--seconds", defaultValue = "600", description = "How long the storm lasts.")
  int seconds;

  @Option(names = "--vectors", defaultValue = "50000", description = "The collection's size.")
  int count;

  @Option(names = "--heap", defaultValue = "512m", description = "The server's heap.")
  String heap;

  /** The generator, the writes, the exports and the long requests take their part of the cores. */
  @Option(
      names = "--min-answered",
      defaultValue = "0.25",
      description = "The least fraction of capacity that must be answered.")
  double minAnswered;

  private final GeneratedVectors vectors =
      new GeneratedVectors(new Ledger.Version(0, 0).vector().length);
  private final List<Ledger> ledgers =
      List.of(new Ledger("a-", new SplittableRandom(1)), new Ledger("b-", new SplittableRandom(2)));
  private final Map<String, Integer> events = new ConcurrentSkipListMap<>();
  private volatile boolean over;

  /** One thing that a client does, again and again. */
  private interface Step {
    void take() throws Exception;
  }

  @Override
  void run(Path directory) throws Exception {
    try (ServerProcess server = ServerProcess.start(directory, heap)) {
      new SoakLoader(server.collection(), vectors::row).load(count, 2);
      server.collection().compact();
      Duration probe = Duration.ofSeconds(Math.clamp(seconds / 10, 1, 15));
      LoadgenOptions full = Soak.closedLoop(100, 2 * Runtime.getRuntime().availableProcessors());
      search(server, full, probe);
      double capacity = Math.max(1, search(server, full, probe).throughput());

      MemoryTrend memory = new MemoryTrend(server);
      Measurement searches = storm(server, 10 * capacity, memory);
      System.out.printf(
          "Capacity %.0f/s; %,d searches offered in %d s; %.0f/s answered, p99 %.0f ms; errors"
              + " %s%n%s%n",
          capacity,
          searches.requests(),
          seconds,
          searches.throughput(),
          searches.latencyMs(99),
          searches.errorsByKind(),
          events);
      Soak.check(searches.errors() > 0, "nothing was refused, so this was no overload");
      Soak.check(
          searches.throughput() >= minAnswered * capacity,
          "%.0f%% of capacity was answered, and %.0f%% is required"
              .formatted(100 * searches.throughput() / capacity, 100 * minAnswered));
      Soak.check(
          Set.of("http_429", "http_504").containsAll(searches.errorsByKind().keySet()),
          "not only 200, 429 and 504");
      Soak.check(events.containsKey("write 200"), "no write was answered");
      Soak.check(events.containsKey("export 200"), "no export was answered");
      memory.requireFlat();
      server.child().until("every permit and reservation released", () -> isIdle(server));
      Soak.check(!server.child().err().contains(" ERROR "), "errors:\n" + server.child().err());
      server.child().kill();
    }
    try (ServerProcess server = ServerProcess.start(directory, heap, "--warm-up", "0s")) {
      requireLoadedRecords(server.collection());
      try (Stream<StoredRecord> records = server.collection().records()) {
        Ledger.audit(records.filter(record -> !isLoaded(record)), ledgers);
      }
      System.out.println("After a kill, every acknowledged write is there");
      server.stop();
    }
  }

  private Measurement storm(ServerProcess server, double rate, MemoryTrend memory)
      throws Exception {
    List<Step> steps = new ArrayList<>();
    ledgers.forEach(ledger -> steps.add(() -> write(server.collection(), ledger)));
    steps.add(() -> export(server.collection()));
    steps.add(() -> askAndLeave(server.url()));
    steps.add(memory::sampleAfterASecond);
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      List<Future<Void>> clients =
          steps.stream().map(step -> threads.submit(() -> repeat(step))).toList();
      Measurement searches;
      try {
        searches =
            search(server, Soak.openLoop(100, rate, CONNECTIONS), Duration.ofSeconds(seconds));
      } finally {
        over = true;
      }
      for (Future<Void> client : clients) {
        client.get();
      }
      return searches;
    }
  }

  private Void repeat(Step step) throws Exception {
    while (!over) {
      step.take();
      Thread.sleep(100);
    }
    return null;
  }

  private Measurement search(ServerProcess server, LoadgenOptions load, Duration length)
      throws InterruptedException {
    load.oversample = (double) OVERSAMPLE;
    load.timeoutMillis = Math.toIntExact(SEARCH_TIMEOUT.toMillis());
    return Soak.search(server, vectors.queries(200), load, length).measurement();
  }

  /** Sends one batch, resuming after each 429 where the reply says to. */
  private void write(CollectionClient collection, Ledger ledger) {
    List<Write> left = ledger.nextBatch(50).stream().map(Line::write).toList();
    while (!left.isEmpty()) {
      try {
        collection.bulk(left);
        note("write 200");
        left = List.of();
      } catch (ProblemException e) {
        noteRefusal("write", e);
        int applied = e.bulkResult().map(BulkResult::linesApplied).orElse(0L).intValue();
        left = left.subList(applied, left.size());
      }
    }
    ledger.acknowledge();
  }

  private void export(CollectionClient collection) {
    try {
      requireLoadedRecords(collection);
      note("export 200");
    } catch (ProblemException e) {
      noteRefusal("export", e);
    }
  }

  private void requireLoadedRecords(CollectionClient collection) {
    try (Stream<StoredRecord> records = collection.records()) {
      long whole = records.filter(StormSoak::isLoaded).filter(this::isAsLoaded).count();
      Soak.check(whole == count, "an export has " + whole + " of the loaded records");
    }
  }

  private static boolean isLoaded(StoredRecord record) {
    return Character.isDigit(record.id().charAt(0));
  }

  private boolean isAsLoaded(StoredRecord record) {
    return Arrays.equals(record.vector().orElseThrow(), vectors.row(Integer.parseInt(record.id())));
  }

  /** Asks for something long, and closes the connection without reading. */
  private void askAndLeave(URI url) throws IOException, InterruptedException {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    String exact = "{\"id\": 0, \"exact\": true}";
    String request =
        switch (random.nextInt(4)) {
          case 0 -> request("POST /tune", "{\"k\": 100, \"target\": 0.999}");
          case 1 -> request("POST /search", exact);
          case 2 -> request("GET /export", "");
          default ->
              request(
                  "POST /search/batch", "{\"searches\": " + Collections.nCopies(256, exact) + "}");
        };
    try (Socket socket = new Socket(url.getHost(), url.getPort())) {
      socket.getOutputStream().write(request.getBytes(US_ASCII));
      Thread.sleep(random.nextInt(500));
      // Half of them vanish with a reset.
      socket.setSoLinger(random.nextBoolean(), 0);
    }
    note("left");
  }

  private static String request(String methodAndPath, String body) {
    return methodAndPath
        + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: "
        + body.length()
        + "\r\n\r\n"
        + body;
  }

  private static boolean isIdle(ServerProcess server) {
    return Stream.of("searches_running", "request_memory_bytes", "bulk_buffered_bytes")
        .allMatch(gauge -> server.metric("winnow_" + gauge) == 0);
  }

  private void noteRefusal(String what, ProblemException refusal) {
    if (refusal.status() != 429) {
      throw refusal;
    }
    note(what + " 429");
  }

  private void note(String event) {
    events.merge(event, 1, Integer::sum);
  }
}
