package dev.winnow.loadgen.traffic;

import static dev.winnow.loadgen.Text.format;
import static dev.winnow.loadgen.Text.number;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.WinnowClient;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Measures a running server. Set what differs from the defaults, then {@link #run}. Not
 * thread-safe. It borrows the client and the queries.
 *
 * {@snippet :
 * Report report = new LoadGenerator(client, "default", queries).truth(Truth.ofRows(rows)).run();
 * double p99 = report.measurement().latencyMs(99);
 * }
 */
public final class LoadGenerator {
  private static final Duration LONGEST = Duration.ofDays(7);

  private final WinnowClient server;
  private final CollectionClient collection;
  private final float[][] queries;
  private int k = 10;
  private UnaryOperator<SearchRequest> options = UnaryOperator.identity();
  private @Nullable Double recall;
  private Truth truth = new Truth.Exact();
  private Pace pace = new Pace.Closed(1);
  private Duration duration = Duration.ofSeconds(10);
  private Duration warmUp = Duration.ofSeconds(3);
  private Duration timeout = Duration.ofSeconds(10);
  private double writeRate;
  private boolean writeInPlace;
  private Consumer<String> progress = _ -> {};

  /** A test that sends these queries in turn, repeatedly. */
  public LoadGenerator(WinnowClient server, String collection, float[][] queries) {
    require(queries.length > 0, "there are no queries");
    this.server = server;
    this.collection = server.collection(collection);
    this.queries = queries;
  }

  /** Hits wanted; 10 by default. */
  public LoadGenerator k(int k) {
    require(k >= 1 && k <= 10_000, "k must be from 1 to 10,000, but was " + k);
    this.k = k;
    return this;
  }

  /** The recall that each timed search names, or null for the collection's. */
  public LoadGenerator recall(@Nullable Double recall) {
    this.recall = recall;
    return this;
  }

  /** Adds a filter, {@code ef} or the like to every search. */
  public LoadGenerator options(UnaryOperator<SearchRequest> options) {
    this.options = options;
    return this;
  }

  /** Exact searches by default. */
  public LoadGenerator truth(Truth truth) {
    this.truth = truth;
    return this;
  }

  /** One client in a closed loop by default. */
  public LoadGenerator pace(Pace pace) {
    this.pace = pace;
    return this;
  }

  /** How long to measure, or how long each step of a sweep is; 10 seconds by default. */
  public LoadGenerator duration(Duration duration) {
    this.duration = checked("duration", duration);
    return this;
  }

  /** How long to send searches that are not counted; 3 seconds by default. */
  public LoadGenerator warmUp(Duration warmUp) {
    this.warmUp = warmUp.isZero() ? warmUp : checked("warm-up", warmUp);
    return this;
  }

  /** How long a search may wait for a connection, and then for its reply; 10 seconds by default. */
  public LoadGenerator timeout(Duration timeout) {
    this.timeout = checked("timeout", timeout);
    return this;
  }

  /** Meanwhile upserts this many records a second, into a scratch collection dropped at the end. */
  public LoadGenerator writes(double rate) {
    require(rate >= 0 && rate <= 1e7, "the write rate must be from 0 to 10,000,000, not " + rate);
    writeRate = rate;
    return this;
  }

  /**
   * Whether the writes instead put the collection's own records back unchanged. That would undo
   * what another writer did to them during the test.
   */
  public LoadGenerator writeInPlace(boolean writeInPlace) {
    this.writeInPlace = writeInPlace;
    return this;
  }

  /** Is told twice a second, on the thread that runs the test, how it is going. */
  public LoadGenerator progress(Consumer<String> progress) {
    this.progress = progress;
    return this;
  }

  /**
   * Runs the test. Errors along the way are counted, not thrown.
   *
   * @throws dev.winnow.client.WinnowException if the server cannot answer the first query
   * @throws IllegalArgumentException if the queries or the truth do not fit the collection
   */
  public Report run() throws InterruptedException {
    CollectionInfo info = collection.info();
    checkFit(info);
    collection.search(timedSearch(0));
    List<byte[]> requests =
        IntStream.range(0, queries.length)
            .mapToObj(q -> timedSearch(q).profile(true).toJson())
            .toList();
    List<SearchConnection> connections =
        Stream.generate(() -> new SearchConnection(server, collection.name(), timeout))
            .limit(pace.connections())
            .toList();
    Report report = new Report(new Report.Setup(server.url(), info, k, queries.length, pace));
    try (Driver driver = new Driver(connections, requests, timeout, progress);
        WriteStream writes =
            writeRate == 0
                ? null
                : new WriteStream(server, info, writeRate, writeInPlace, report::warn)) {
      if (!warmUp.isZero()) {
        Pace first =
            pace instanceof Pace.Sweep s ? new Pace.Open(s.firstRate(), s.connections()) : pace;
        driver.run("warming up", first, warmUp);
      }
      if (pace instanceof Pace.Sweep sweep) {
        sweep(driver, sweep, report);
      } else {
        report.measurement = driver.run("measuring", pace, duration);
      }
      report.writes = writes == null ? null : writes.finish();
    }
    report.measurement.warnings().forEach(report::warn);
    Grader grader =
        new Grader(collection, queries, k, q -> search(q).exact(true), progress, report::warn);
    report.recall = grader.grade(report.measurement, truth);
    return report;
  }

  /** Reports every step, and in full the fastest that passed, or else the slowest. */
  private void sweep(Driver driver, Pace.Sweep sweep, Report report) throws InterruptedException {
    RateSearch search = new RateSearch();
    List<String> lastFailure = List.of();
    for (OptionalDouble next = OptionalDouble.of(sweep.firstRate()); next.isPresent(); ) {
      double rate = next.getAsDouble();
      String label = number(rate) + "/s";
      Measurement run = driver.run(label, new Pace.Open(rate, sweep.connections()), duration);
      double p99 = run.latencyMs(99);
      boolean passed = run.errors() == 0 && p99 <= sweep.p99Ms() && run.throughput() >= 0.9 * rate;
      report.steps.add(
          new Report.Step(rate, run.throughput(), run.latencyMs(50), p99, run.errors(), passed));
      if (passed || report.highestRate().isEmpty()) {
        report.measurement = run;
      }
      if (!passed) {
        lastFailure = run.warnings().stream().map(text -> "At " + label + ": " + text).toList();
      }
      next = search.next(rate, passed);
    }
    // The slowest failed step bounds the result, so its warnings are reported too.
    if (report.highestRate().isPresent()) {
      lastFailure.forEach(report::warn);
    }
  }

  /** The recall is named here alone, because the server refuses it in an exact search. */
  private SearchRequest timedSearch(int query) {
    return recall == null ? search(query) : search(query).recall(recall);
  }

  private SearchRequest search(int query) {
    return options.apply(SearchRequest.near(queries[query]).k(k));
  }

  private void checkFit(CollectionInfo info) {
    String name = "collection '" + collection.name() + "'";
    require(info.count() > 0, name + " is empty; fill it with `winnow load` first");
    require(
        queries[0].length == info.dimensions(),
        format(
            "the queries have %d dimensions, but %s has %d",
            queries[0].length, name, info.dimensions()));
    if (truth instanceof Truth.Given(List<List<String>> ids)) {
      require(
          ids.size() >= queries.length,
          "the truth has " + ids.size() + " rows, but there are " + queries.length + " queries");
      int depth = ids.stream().mapToInt(List::size).max().orElse(0);
      require(
          depth >= Math.min(k, info.count()),
          format("the truth has %d neighbours for each query, but k is %d;", depth, k)
              + " lower k, or leave the truth out to have it computed");
    }
  }

  private static Duration checked(String name, Duration time) {
    require(
        time.isPositive() && time.compareTo(LONGEST) <= 0,
        "the " + name + " must be above 0 and at most 7 days");
    return time;
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }
}
