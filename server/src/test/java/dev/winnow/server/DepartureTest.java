package dev.winnow.server;

import static dev.winnow.server.TestServer.await;
import static dev.winnow.server.TestServer.record;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Work ends with its client, and one client's open stream holds nobody else up. */
@Tag("slow")
class DepartureTest {
  private static final int DIMENSIONS = 512;
  private static final Random RANDOM = new Random(1);
  private static TestServer api;

  @BeforeAll
  static void load(@TempDir Path data) throws IOException {
    api = TestServer.start(data, o -> o.set(ServerOption.MAX_CONCURRENT_SEARCHES, 1));
    api.bulk(
            "",
            IntStream.range(0, 3_000)
                .mapToObj(i -> "{'id':%d,'vector':'%s'}".formatted(i, vector()))
                .toArray(String[]::new))
        .ok();
  }

  @AfterAll
  static void stop() throws IOException {
    api.close();
  }

  private static String vector() {
    return TestServer.base64(TestServer.randomVector(RANDOM, DIMENSIONS));
  }

  private static String exactBatch() {
    return IntStream.range(0, 256)
        .mapToObj(i -> "{'id':" + i + ",'exact':true}")
        .collect(Collectors.joining(",", "{'searches':[", "]}"));
  }

  private static double count(String route, int status) {
    double count =
        api.metric(
            "winnow_http_requests_seconds_count{route=\"%s\",status=\"%d\"}"
                .formatted(route, status));
    return Double.isNaN(count) ? 0 : count;
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void aRunningTuneIsGivenUpWhetherItsClientSaysGoodbyeOrNot(boolean goodbye) throws IOException {
    Gate longJobs = api.server.capacity().longJobs;
    double givenUp = count("/tune", 499);
    String queries =
        IntStream.range(0, 2_000).mapToObj(_ -> "'" + vector() + "'").toList().toString();
    try (Wire wire = api.connect()) {
      wire.post("/tune", "{'k':100,'target':0.999,'apply':true,'queries':" + queries + "}");
      await("the tune", () -> longJobs.running() == 1);
      if (goodbye) {
        wire.leave();
      }
    }
    await("its end", () -> longJobs.running() == 0);
    await("its count", () -> count("/tune", 499) + count("/tune", 200) > givenUp);
    assertThat(count("/tune", 200)).isZero();
    assertThat(api.get("/collections/default").ok().at("/measured_recall/source").asString(""))
        .isNotEqualTo("tune");
  }

  @ParameterizedTest
  @CsvSource({"/search", "/search/batch"})
  void aSearchWhoseClientLeftWhileItQueuedIsNotRun(String route) throws Exception {
    double answered = count(route, 200);
    queued(route, route.equals("/search") ? "{'id':0,'exact':true}" : exactBatch(), Wire::close);
    await("its end", () -> count(route, 499) + count(route, 200) > answered);
    assertThat(count(route, 200)).isEqualTo(answered);
  }

  @ParameterizedTest
  @CsvSource({"/export", "/snapshot"})
  void aDownloadThatIsLeftHalfwayIsNoFaultOfTheServers(String route) throws IOException {
    try (var log = new CapturedLog()) {
      try (Wire wire = api.connect().head("GET " + route)) {
        wire.awaitReply();
      }
      await("its end", () -> count(route, 499) + count(route, 200) == 1);
      assertThat(count(route, 499)).as("replies that were interrupted").isOne();
      assertThat(log.text()).doesNotContain("ERROR");
    }
  }

  @Test
  void aClientThatOnlyStoppedSendingGetsItsAnswer() throws Exception {
    try (Wire wire = queued("/count", "{}", Wire::stopSending)) {
      assertThat(wire.reply().status()).isEqualTo(102);
      assertThat(wire.finalReply().ok().get("count").intValue()).isEqualTo(3_000);
    }
  }

  @Test
  void aPipelinedRequestIsNotMistakenForADepartureNorHalfRead() throws Exception {
    try (Wire wire = queued("/count", "{}", same -> same.head("GET /health"))) {
      HttpReply reply = wire.reply();
      assertThat(reply.ok().get("count").intValue()).isEqualTo(3_000);
      assertThat(reply.header("Connection")).isEqualTo("close");
    }
  }

  private interface Move {
    void make(Wire wire) throws IOException;
  }

  /** Sends a request, and makes a move while it waits long enough to be asked after. */
  private static Wire queued(String route, String body, Move move) throws Exception {
    Scheduler searches = api.server.capacity().searches;
    Wire wire = api.connect();
    try (var _ = api.holdTurn()) {
      wire.post(route, body);
      await("the queue", () -> searches.queued() == 1);
      move.make(wire);
      Thread.sleep(Duration.ofMillis(150));
    }
    return wire;
  }

  @Test
  void openStreamsDoNotHoldUpDeletesCreatesAndDrops() throws IOException {
    List<Wire> feeds = new ArrayList<>();
    String other = api.fresh();
    api.bulk(other, record(1)).ok();
    try {
      for (int i = 0; i < 64; i++) {
        feeds.add(api.connect().beginChunked("POST " + other + "/bulk").chunk("\n"));
      }
      await("every feed", () -> api.server.capacity().streams.running() == feeds.size());
      assertThat(api.post(other + "/delete", "{'ids':['r1']}").ok().get("deleted").intValue())
          .isOne();
      api.call("PUT", api.fresh(), "{'dimensions':4}").ok();
      api.call("DELETE", other, "").ok();
    } finally {
      for (Wire feed : feeds) {
        feed.close();
      }
    }
  }
}
