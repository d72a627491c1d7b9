package dev.winnow.loadgen.traffic;

import static dev.winnow.loadgen.Text.format;
import static dev.winnow.loadgen.Text.number;
import static dev.winnow.loadgen.traffic.LoadgenOptions.require;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.WinnowClient;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Measures a running server. It borrows the client, the queries and the options. One thread. */
public final class LoadGenerator {
  private final WinnowClient server;
  private final CollectionClient collection;
  private final float[][] queries;
  private final LoadgenOptions options;

  /** A test that sends these queries in turn, repeatedly. */
  public LoadGenerator(
      WinnowClient server, String collection, float[][] queries, LoadgenOptions options) {
    this.server = server;
    this.collection = server.collection(collection);
    this.queries = queries;
    this.options = options;
  }

  /** As {@link #run(List, Consumer)}, silently and with no truth given. */
  public Report run() throws InterruptedException {
    return run(null, _ -> {});
  }

  /**
   * Runs the test. Errors along the way are counted, not thrown.
   *
   * @param truth each query's true neighbours by id, best first, or null for the server's exact
   *     searches
   * @param progress is told twice a second, on this thread, how it is going
   * @throws dev.winnow.client.WinnowException if the server cannot answer the first query
   * @throws IllegalArgumentException if the queries or the truth do not fit the collection
   */
  public Report run(@Nullable List<List<String>> truth, Consumer<String> progress)
      throws InterruptedException {
    CollectionInfo info = collection.info();
    checkFit(info, truth);
    collection.search(options.timedSearch(queries[0]));
    List<byte[]> requests =
        Stream.of(queries)
            .map(q -> options.withDeadline(options.timedSearch(q)).profile(true).toJson())
            .toList();
    List<SearchConnection> connections =
        Stream.generate(() -> new SearchConnection(server, collection.name(), options.timeout))
            .limit(options.threads())
            .toList();

    Report report = new Report(server.url(), info, queries.length, options);
    try (Driver driver = new Driver(connections, requests, options.timeout, progress);
        WriteStream writes =
            options.writeRate == 0 ? null : new WriteStream(server, info, options, report::warn)) {
      if (!options.warmUp.isZero()) {
        driver.run("warming up", options.firstRate(), options.warmUp);
      }
      if (options.sweepMs != null) {
        sweep(driver, options.sweepMs, report);
      } else {
        report.measurement = driver.run("measuring", options.firstRate(), options.duration);
      }
      report.writes = writes == null ? null : writes.finish();
    }
    report.measurement.warnings().forEach(report::warn);
    if (!options.noRecall) {
      Grader grader = new Grader(collection, queries, options, report::warn);
      report.recall = grader.grade(report.measurement, truth, progress);
    }
    return report;
  }

  /** Reports every step, and in full the fastest that passed, or else the slowest. */
  private void sweep(Driver driver, double boundMs, Report report) throws InterruptedException {
    RateSearch search = new RateSearch();
    List<String> lastFailure = List.of();
    for (OptionalDouble next = OptionalDouble.of(options.firstRate()); next.isPresent(); ) {
      double rate = next.getAsDouble();
      String label = number(rate) + "/s";
      Measurement run = driver.run(label, rate, options.duration);
      double p99 = run.latencyMs(99);
      boolean passed = run.errors() == 0 && p99 <= boundMs && run.throughput() >= 0.9 * rate;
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

  private void checkFit(CollectionInfo info, @Nullable List<List<String>> truth) {
    String name = "collection '" + collection.name() + "'";
    require(info.count() > 0, name + " is empty; fill it with `winnow load` first");
    require(
        queries[0].length == info.dimensions(),
        format(
            "the queries have %d dimensions, but %s has %d",
            queries[0].length, name, info.dimensions()));
    if (truth != null) {
      require(
          truth.size() >= queries.length,
          format("the truth has %d rows, but there are %d queries", truth.size(), queries.length));
      int depth = truth.stream().mapToInt(List::size).max().orElse(0);
      require(
          depth >= Math.min(options.k, info.count()),
          format("the truth has %d neighbours for each query, but k is %d;", depth, options.k)
              + " lower k, or leave the truth out to have it computed");
    }
  }
}
