package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.model.CatalogOptions;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WarmUpTest {
  /**
   * The clock moves by this much at each look, so a warm-up is a number of steps and not a time.
   */
  private static final Duration STEP = Duration.ofMinutes(1);

  private static final int STEPS = 150;

  @TempDir Path data;

  /** Stores a collection with text and metadata and one without, and returns the first's export. */
  static String load(Path data) throws IOException {
    try (var api = TestServer.start(data)) {
      String line = "{'id':%d,'vector':[1,%<d,0,2],'text':'a 😀 b','metadata':{'n':%<d,'s':'x'}}";
      api.bulk("", IntStream.range(0, 30).mapToObj(line::formatted).toArray(String[]::new)).ok();
      api.bulk("/collections/bare", TestServer.record(1)).ok();
      return api.get("/export").expect(200).text();
    }
  }

  /** Makes the server ready, with a full warm-up of its warm-up servers first. */
  static WarmUp.Summary recover(WinnowServer server, boolean mayWrite) {
    var done = new AtomicReference<WarmUp.Summary>();
    server.recover(
        (directory, options) -> {
          Catalog catalog = Catalog.open(directory, options);
          done.set(warmUp(catalog, server::warmUpServer, mayWrite));
          return catalog;
        });
    return done.get();
  }

  private static WarmUp.Summary warmUp(
      Catalog catalog, WarmUp.Servers warmUpServers, boolean mayWrite) {
    var nanos = new AtomicLong();
    LongSupplier clock = () -> nanos.addAndGet(STEP.toNanos());
    return new WarmUp(catalog, warmUpServers, STEP.multipliedBy(STEPS), clock).run(mayWrite);
  }

  private ServerOptions.Builder options() {
    return ServerOptions.builder(data).port(0).set(ServerOption.WARM_UP, Duration.ZERO);
  }

  @ParameterizedTest
  @CsvSource({",,true", "secret,reader,true", ",reader,false"})
  void everyRequestIsAnsweredAndLeavesNoTrace(String apiKey, String readKey, boolean mayWrite)
      throws IOException {
    String exported = load(data);
    var options =
        options().apiKey(apiKey).readKey(readKey).set(ServerOption.SLOW_QUERY, Duration.ZERO);
    try (var log = new CapturedLog();
        var api = new TestServer(new WinnowServer(options.build()))) {
      WarmUp.Summary done = recover(api.server, mayWrite);

      assertThat(done.requests()).isBetween(25, STEPS);
      assertThat(done.refused()).isZero();
      assertThat(done.writes() > 0).isEqualTo(mayWrite);
      assertThat(log.text()).doesNotContain("SlowQueryLog", "WARN", "ERROR");
      String[] key = {"Authorization", "Bearer reader"};
      assertThat(api.get("/metrics", key).text().lines())
          .noneMatch(line -> line.startsWith("winnow_http_requests"))
          .filteredOn(line -> line.matches("winnow_(search|records_written|rejections).*"))
          .isNotEmpty()
          .allMatch(line -> line.matches(".* 0(\\.0)?"));
      assertThat(api.get("/export", key).text()).isEqualTo(exported);
      assertThat(api.get("/collections", key).ok().get("collections")).hasSize(2);
      assertThat(data.resolve("collections/.staging")).isEmptyDirectory();
    }
  }

  @Test
  void aWarmUpServerOfTheRealCatalogHasNoRouteThatWrites() throws Exception {
    load(data);
    try (var server = new WinnowServer(options().build());
        Catalog catalog = Catalog.open(data, CatalogOptions.defaults());
        HttpService warm = server.warmUpServer(catalog, false);
        HttpClient http = HttpClient.newHttpClient()) {
      var delete =
          HttpRequest.newBuilder(warm.listener.url.resolve("/delete"))
              .POST(HttpRequest.BodyPublishers.ofString("{\"all\": true}"));
      assertThat(http.send(delete.build(), HttpResponse.BodyHandlers.discarding()).statusCode())
          .isEqualTo(404);
    }
  }

  @Test
  void aFullDiskLeavesOutTheWritesAndAFailureDoesNotStopTheStart() throws IOException {
    load(data);
    var full = CatalogOptions.defaults().with(o -> o.minFreeDiskBytes = Long.MAX_VALUE);
    try (var log = new CapturedLog();
        var server = new WinnowServer(options().build());
        Catalog catalog = Catalog.open(data, full)) {
      WarmUp.Summary done = warmUp(catalog, server::warmUpServer, true);
      assertThat(done.writes()).isLessThanOrEqualTo(1);
      assertThat(done.requests() - done.refused()).isGreaterThanOrEqualTo(25);

      WarmUp.Servers noPort =
          (_, _) -> {
            throw new IOException("no free port");
          };
      assertThat(warmUp(catalog, noPort, true).requests()).isZero();
      assertThat(log.text()).contains("no free port");
    }
  }

  @Test
  void theTimeIsEarnedByRecordsUpToTheLimit() throws IOException {
    Duration limit = Duration.ofSeconds(8);
    try (Catalog empty = Catalog.open(data, CatalogOptions.defaults())) {
      assertThat(WarmUp.timeFor(empty, limit)).isZero();
    }
    load(data);
    try (Catalog small = Catalog.open(data, CatalogOptions.defaults())) {
      assertThat(WarmUp.timeFor(small, limit)).isPositive().isLessThan(Duration.ofMillis(10));
      assertThat(WarmUp.timeFor(small, Duration.ofMillis(1))).hasMillis(1);
    }
  }
}
