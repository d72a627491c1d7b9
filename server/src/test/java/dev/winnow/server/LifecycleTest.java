package dev.winnow.server;

import static dev.winnow.server.TestServer.await;
import static dev.winnow.server.TestServer.record;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.Catalog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LifecycleTest {
  @TempDir Path data;

  @Test
  void duringRecoveryTheServerIsAliveAndNotReady() throws IOException {
    try (var api = new TestServer(new WinnowServer(ServerOptions.builder(data).port(0).build()))) {
      api.server.recover(
          (directory, options) -> {
            api.get("/health").ok();
            api.get("/ready").problem(503, "recovering");
            HttpReply bulk = api.bulk("", record(1));
            assertThat(bulk.expect(503).counts()).containsOnly(0);
            assertThat(bulk.header("Retry-After")).isEqualTo("1");
            return Catalog.open(directory, options);
          });
      api.get("/ready").ok();
    }
  }

  @Test
  void aTakenPortOrDirectoryIsRefusedAndNothingIsLeftHeld(@TempDir Path other) throws IOException {
    try (var first = TestServer.start(data)) {
      assertThatThrownBy(() -> TestServer.start(data))
          .isInstanceOf(IOException.class)
          .hasMessageContaining(data.toString());
      assertThatThrownBy(() -> TestServer.start(other, o -> o.port(first.server.port())))
          .isInstanceOf(IOException.class)
          .hasMessageContainingAll("port " + first.server.port(), "--port");
      first.bulk("", record(1)).ok();
    }
    try (var api = TestServer.start(other)) {
      api.get("/ready").ok();
    }
  }

  @Test
  void closingLetsARunningRequestFinishAndItsWritesSurvive() throws Exception {
    try (var api =
            TestServer.start(data, o -> o.set(ServerOption.DRAIN_TIMEOUT, TestServer.PATIENCE));
        Wire bulk = api.connect().beginChunked("POST /bulk").chunk(record(1) + "\n")) {
      await("the bulk to begin", () -> api.server.capacity().streams.running() == 1);
      FutureTask<Void> closing = closeInBackground(api);
      await("the drain", () -> api.get("/ready").status() == 503);
      api.post("/count", "{}").problem(503, "stopping");
      api.get("/health").ok();

      assertThat(bulk.chunk(record(2)).chunk("").reply().expect(200).counts())
          .containsExactly(2, 0, 0, 0, 2);
      closing.get();
    }
    try (var api = TestServer.start(data)) {
      assertThat(api.post("/search", "{'vector':[1,0,0,0]}").hitIds()).containsExactly("r1", "r2");
    }
  }

  @Test
  void pastTheDrainTimeoutAStreamIsToldWhereToResume() throws Exception {
    try (var api = TestServer.start(data, o -> o.set(ServerOption.DRAIN_TIMEOUT, Duration.ZERO));
        Wire bulk = api.connect().beginChunked("POST /bulk").chunk(record(1) + "\n{'id':")) {
      await("the line", () -> api.post("/count", "{}").text().contains("\"count\":1"));
      FutureTask<Void> closing = closeInBackground(api);
      HttpReply reply = bulk.reply();
      reply.problem(503, "stopping", "resume at line 2");
      assertThat(reply.counts()).containsExactly(1, 0, 0, 0, 1);
      closing.get();
    }
  }

  private static FutureTask<Void> closeInBackground(TestServer api) {
    FutureTask<Void> closing =
        new FutureTask<>(
            () -> {
              api.server.close();
              return null;
            });
    Thread.ofPlatform().start(closing);
    return closing;
  }

  @Test
  void aDamagedCollectionIsReportedAndTheOthersServe() throws IOException {
    try (var api = TestServer.start(data)) {
      api.bulk("/collections/broken", record(1)).ok();
      api.bulk("/collections/sound", record(1)).ok();
    }
    try (Stream<Path> files = Files.walk(data)) {
      List<Path> victims =
          files.filter(f -> Files.isRegularFile(f) && f.toString().contains("broken")).toList();
      for (Path victim : victims) {
        Files.writeString(victim, "overwritten");
      }
    }
    try (var api = TestServer.start(data)) {
      assertThat(api.get("/collections").ok().at("/damaged/0/name").stringValue())
          .isEqualTo("broken");
      HttpReply refusal = api.bulk("/collections/broken", record(2));
      assertThat(refusal.problem(503).get("code").stringValue()).isEqualTo("damaged");
      assertThat(refusal.header("Retry-After")).isNull();
      assertThat(api.count("/collections/sound")).isEqualTo(1);
      assertThat(api.metric("winnow_collections_damaged")).isEqualTo(1);
    }
  }
}
