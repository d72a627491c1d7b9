package dev.winnow.loadgen.traffic;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Timeout(120)
@Tag("slow")
class LoadGeneratorTest {
  @AutoClose private final FakeServer server = new FakeServer();

  private final LoadgenOptions options = new LoadgenOptions();
  private final LoadGenerator generator =
      new LoadGenerator(server.client, "docs", new float[][] {{1, 0}}, options);

  LoadGeneratorTest() throws IOException {
    options.k = 2;
    options.rate = 100.0;
    options.connections = 2;
    options.warmUp = Duration.ZERO;
    options.duration = ofMillis(100);
  }

  @Test
  void aStalledServerRaisesTheReportedP99() throws InterruptedException {
    // One reply of 300 is slow, so timing each from its send would leave p99 untouched. A busy
    // machine can only raise these figures further.
    server.script = n -> n == 0 ? after(1000, 200) : 200;
    options.rate = 300.0;
    options.connections = 1;
    options.duration = Duration.ofSeconds(1);
    Report report = generator.run();

    Measurement run = report.measurement();
    assertThat(run.requests()).isEqualTo(300);
    assertThat(run.latencyMs(99)).isGreaterThan(950);
    assertThat(run.latencyMs(50)).isGreaterThan(450);
    assertThat(run.serverMs(99)).isCloseTo(0.25, within(0.001));
    assertThat(report.warnings()).anyMatch(warning -> warning.contains("connections busy"));
  }

  @Test
  void aServerThatNeverAnswersEndsTheRunAndShowsInTheTail() throws InterruptedException {
    server.script = _ -> after(600_000, 200);
    options.connections = 1;
    options.timeout = ofMillis(200);
    Report report = generator.run();

    assertThat(report.measurement().errors()).isEqualTo(10);
    assertThat(report.measurement().errorsByKind().keySet()).isSubsetOf("timeout", "not_sent");
    assertThat(report.measurement().latencyMs(50)).isGreaterThanOrEqualTo(200);
    assertThat(report.succeeded()).isFalse();
  }

  @Test
  void warmUpIsNotCounted() throws InterruptedException {
    server.script = n -> n < 20 ? 503 : 200;
    options.warmUp = ofMillis(200);
    Report report = generator.run();

    assertThat(server.searches).hasValue(30);
    assertThat(report.measurement().requests()).isEqualTo(10);
    assertThat(report.succeeded()).isTrue();
  }

  @Test
  void aClosedLoopKeepsEveryClientInFlight() throws InterruptedException {
    CountDownLatch together = new CountDownLatch(4);
    server.script =
        _ -> {
          together.countDown();
          together.await();
          return 200;
        };
    options.rate = null;
    options.connections = null;
    options.clients = 4;
    Measurement run = generator.run().measurement();

    assertThat(run.errors()).isZero();
    assertThat(run.requests()).isEqualTo(server.searches.get());
  }

  @Test
  void errorsAreCountedByKindAndRefusalsDoNotFlatterLatency() throws InterruptedException {
    server.script = n -> n == 0 ? 0 : n < 9 ? 429 : after(100, 200);
    Report report = generator.run();

    assertThat(report.measurement().errorsByKind())
        .isEqualTo(Map.of("connection", 1L, "http_429", 8L));
    assertThat(report.measurement().latencyMs(1)).isGreaterThanOrEqualTo(100);
    assertThat(report.table()).contains("9 (connection 1, http_429 8)");
    assertThat(report.warnings()).contains("The first http_429 error: <script>busy ");
    assertThat(report.html()).contains("&lt;script&gt;busy").doesNotContain("<script");
  }

  @Test
  void jsonHoldsTheDocumentedFields() throws InterruptedException {
    JsonNode json = JsonMapper.shared().readTree(generator.run().json());

    assertThat(json.get("requests").asInt()).isEqualTo(10);
    assertThat(json.get("errors").asInt()).isZero();
    assertThat(json.get("p50_ms").asDouble()).isPositive();
    assertThat(json.get("p99_ms").asDouble()).isGreaterThanOrEqualTo(json.get("p50_ms").asDouble());
    assertThat(json.get("recall").asDouble()).isEqualTo(1);
    assertThat(json.get("pages_per_query").asDouble()).isEqualTo(7);
  }

  @Test
  void aSweepReportsTheFastestStepThatPassed() throws InterruptedException {
    // At these rates each step is one search, and all but the first two are refused.
    server.script = n -> n < 2 ? 200 : 429;
    options.sweepMs = 60_000.0;
    options.rate = 0.0625;
    Report report = generator.run();

    assertThat(report.highestRate()).hasValue(0.125);
    assertThat(report.measurement().errors()).isZero();
    assertThat(report.steps).extracting(Report.Step::rate).startsWith(0.0625, 0.125, 0.25, 0.1875);
    assertThat(report.html()).contains("Latency by percentile", "over time", "Latency by rate");
  }

  @Test
  void aSweepThatFindsNoRateFailsWithoutInventingFigures() throws InterruptedException {
    server.script = _ -> 500;
    options.sweepMs = 60_000.0;
    Report report = generator.run();

    assertThat(report.succeeded()).isFalse();
    JsonNode json = JsonMapper.shared().readTree(report.json());
    assertThat(json.get("p99_ms").isNull()).isTrue();
    assertThat(json.at("/sweep/highest_rate").isNull()).isTrue();
    assertThat(json.has("recall")).isFalse();
    assertThat(report.html() + report.table()).doesNotContain("NaN");
  }

  @Test
  void recallCountsEveryReplyAgainstGivenOrExactTruth() throws InterruptedException {
    server.hits = List.of("0", "3");
    assertThat(generator.run().recall()).hasValue(0.5);
    assertThat(recallAgainst(0, 1, 2).recall()).hasValue(0.5);
    server.hits = List.of("0", "0");
    assertThat(recallAgainst(0, 1).recall()).hasValue(0.5);

    options.noRecall = true;
    assertThat(generator.run().recall()).isEmpty();
  }

  @Test
  void aTieCountsButCannotReplaceABetterNeighbour() throws InterruptedException {
    server.scores = Map.of("0", 0.9, "1", 0.8, "2", 0.8, "3", 0.8);
    server.hits = List.of("0", "3");
    assertThat(generator.run().recall()).hasValue(1);
    assertThat(recallAgainst(0, 1).recall()).hasValue(1);
    server.hits = List.of("2", "3");
    assertThat(recallAgainst(0, 1).recall()).hasValue(0.5);
  }

  @Test
  void aTruthForOtherDataIsNotRewarded() throws InterruptedException {
    Report report = recallAgainst(2, 3);
    assertThat(report.recall()).hasValue(0);
    assertThat(report.warnings()).anyMatch(warning -> warning.contains("does not fit"));
    report = recallAgainst(0, 99);
    assertThat(report.recall()).hasValue(0.5);
    assertThat(report.warnings()).anyMatch(warning -> warning.contains("not in the collection"));
  }

  @Test
  void idsThatAreNotRowNumbersAreMappedOrExplained() throws InterruptedException {
    server.scores = Map.of("doc-0", 0.9, "doc-1", 0.8, "doc-2", 0.7);
    server.hits = List.of("doc-0", "doc-2");
    Report unmapped = recallAgainst(0, 1);
    assertThat(unmapped.table()).contains("0.5000 (1 query, against exact search)");
    assertThat(unmapped.warnings()).anyMatch(warning -> warning.contains("--records"));

    Report mapped = generator.run(List.of(List.of("doc-0", "doc-1")), _ -> {});
    assertThat(mapped.table()).contains("0.5000 (1 query, against the given truth)");
  }

  @Test
  void inputsThatDoNotFitAreRefusedBeforeAnyLoad() {
    assertThatThrownBy(() -> recallAgainst(0)).hasMessageContaining("1 neighbours");
    assertThatThrownBy(() -> generator.run(List.of(), _ -> {}))
        .hasMessageContaining("0 rows, but there are 1 queries");
    assertThatThrownBy(new LoadGenerator(server.client, "docs", new float[1][3], options)::run)
        .hasMessage("the queries have 3 dimensions, but collection 'docs' has 2");
    assertThat(server.searches).hasValue(0);
  }

  @Test
  void theScratchCollectionHasEverySettingOfTheMeasuredOne() throws InterruptedException {
    options.writeRate = 10;
    generator.run();

    assertThat(server.created)
        .isEqualTo(JsonMapper.shared().readTree("{" + FakeServer.SETTINGS + "}"));
  }

  private Report recallAgainst(int... rows) throws InterruptedException {
    return generator.run(List.of(IntStream.of(rows).mapToObj(Integer::toString).toList()), _ -> {});
  }

  private static int after(long millis, int status) throws InterruptedException {
    Thread.sleep(millis);
    return status;
  }
}
