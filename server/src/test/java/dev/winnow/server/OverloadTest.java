package dev.winnow.server;

import static dev.winnow.server.TestServer.await;
import static dev.winnow.server.TestServer.record;
import static dev.winnow.server.TestServer.utf8;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Too many clients, too slow ones, too little memory and too little disk. */
@Tag("slow")
class OverloadTest {
  private static final String SEARCH = "{'vector':[1,0,0,0]}";
  private static final Executor THREADS = Thread::startVirtualThread;

  @TempDir Path data;

  @Test
  void aBurstWaitsInTheQueueUntilItsDeadlinesOrItsPatienceEnd() throws IOException {
    try (var api = TestServer.start(data, o -> o.set(ServerOption.MAX_CONCURRENT_SEARCHES, 1));
        Wire patient = api.connect()) {
      api.bulk("", record(1)).ok();
      try (var _ = api.holdTurn()) {
        patient.post("/search", SEARCH);
        await("the queue", () -> api.server.capacity().searches.queued() == 1);
        // A 400 would show that the vector had been parsed.
        api.post("/search", "{'vector':'?','timeout_ms':1}").problem(504, "timeout_ms");
      }
      assertThat(patient.reply().hitIds()).containsExactly("r1");

      try (var _ = api.holdTurn()) {
        // Nor does a search wait for ever, and other kinds of request do not wait at all.
        HttpReply refusal = api.post("/search", SEARCH);
        refusal.problem(429, "more searches");
        assertThat(refusal.header("Retry-After")).isEqualTo("1");
        api.bulk("", record(2)).ok();
        assertThat(api.metric("winnow_rejections_total{reason=\"overloaded\"}")).isEqualTo(1);
      }
    }
  }

  @Test
  void theTextOfALargeReplyIsChargedToTheBudget() throws IOException {
    try (var api =
        TestServer.start(
            data,
            o ->
                o.set(ServerOption.MAX_CONCURRENT_SEARCHES, 4)
                    .set(ServerOption.REQUEST_MEMORY, 1L << 20))) {
      api.bulk("", "{'id':'a','vector':[1,0,0,0],'text':'" + "y".repeat(200_000) + "'}").ok();
      String withText = "{'vector':[1,0,0,0],'include':['text']}";
      RequestMemory memory = api.server.capacity().requestMemory;
      try (RequestMemory.Account largest = memory.open();
          RequestMemory.Account pool = memory.open()) {
        largest.charge(3 << 20);
        pool.charge((1 << 20) + RequestMemory.FREE_BYTES);
        api.post("/search", SEARCH).ok();
        List<CompletableFuture<HttpReply>> replies =
            List.of(
                supplyAsync(() -> api.post("/search", withText), THREADS),
                supplyAsync(
                    () -> api.post("/search/batch", "{'searches':[" + withText + "]}"), THREADS),
                supplyAsync(
                    () ->
                        api.post("/rerank", "{'vector':[1,0,0,0],'ids':['a'],'include':['text']}"),
                    THREADS),
                supplyAsync(() -> api.post("/get", "{'ids':['a']}"), THREADS));
        replies.forEach(reply -> reply.join().problem(429, "memory"));
      }
      assertThat(api.post("/search", withText).hitIds()).containsExactly("a");
    }
  }

  @Test
  void aCrowdThatFitsTheQueueGetsOnly200Or429AndGivesEveryTurnBack() throws IOException {
    try (var api = TestServer.start(data, o -> o.set(ServerOption.MAX_CONCURRENT_SEARCHES, 1))) {
      api.bulk("", IntStream.range(0, 2_000).mapToObj(TestServer::record).toArray(String[]::new));
      byte[] heavy = utf8("{'vector':[1,0,0,0],'k':1000}");
      List<CompletableFuture<List<Integer>>> clients = new ArrayList<>();
      for (int client = 0; client < 24; client++) {
        clients.add(
            supplyAsync(
                () ->
                    IntStream.range(0, 15)
                        .mapToObj(_ -> api.sendUnchecked("POST", "/search", heavy).status())
                        .toList(),
                THREADS));
      }
      assertThat(clients.stream().flatMap(client -> client.join().stream()))
          .contains(200)
          .isSubsetOf(200, 429);
      assertThat(api.server.capacity().searches.running()).isZero();
      api.post("/search", SEARCH).ok();
    }
  }

  @Test
  void stalledClientsOutnumberingTheThreadsHoldNone() throws IOException {
    List<Wire> stalled = new ArrayList<>();
    try (var api =
        TestServer.start(data, o -> o.set(ServerOption.IDLE_TIMEOUT, Duration.ofMinutes(10)))) {
      api.bulk("", record(1)).ok();
      try {
        for (int i = 0; i < api.server.capacity().threads() + 10; i++) {
          stalled.add(api.connect().head("POST /search", "Content-Length: 20").write("{"));
        }
        api.post("/search", SEARCH).ok();
        assertThat(stalled.getFirst().write(SEARCH.substring(1)).reply().hitIds()).hasSize(1);
      } finally {
        for (Wire wire : stalled) {
          wire.close();
        }
      }
    }
  }

  @Test
  void aClientThatStallsDribblesOrStopsReadingIsCutOff() throws Exception {
    try (var api = TestServer.start(data)) {
      String text = "x".repeat(500_000);
      api.bulk(
              "",
              IntStream.range(0, 40)
                  .mapToObj(i -> "{'id':" + i + ",'vector':[1,0,0,0],'text':'" + text + "'}")
                  .toArray(String[]::new))
          .ok();
    }
    try (var api =
            TestServer.start(data, o -> o.set(ServerOption.IDLE_TIMEOUT, Duration.ofSeconds(1)));
        Wire search = api.connect().head("POST /search", "Content-Length: 20").write("{");
        Wire bulk = api.connect().beginChunked("POST /bulk").chunk(record(1) + "\n{");
        Wire export = api.connect().head("GET /export");
        Wire dribble = api.connect().beginChunked("POST /bulk")) {
      while (!dribble.hasReply()) {
        dribble.write("1\r\n \r\n"); // In one piece, since the server may close between two.
        Thread.sleep(100);
      }
      dribble.reply().problem(408);
      search.reply().problem(408);
      HttpReply kept = bulk.reply();
      kept.problem(408, "resume at line 2");
      assertThat(kept.counts()).containsExactly(1, 0, 0, 0, 1);

      String aborted = "winnow_http_requests_seconds_count{route=\"/export\",status=\"499\"}";
      await("the export to be given up", () -> api.metric(aborted) == 1);
      assertThat(export.reply().text()).as("a last chunk").doesNotEndWith("\r\n0\r\n\r\n");
      assertThat(api.server.capacity().exports.running()).isZero();
    }
  }

  @Test
  void bulkRequestsWaitForTheOneBudgetAndLoseNothing() throws IOException {
    try (var api = TestServer.start(data, o -> o.set(ServerOption.BULK_MEMORY, 4L << 20))) {
      String text = "y".repeat(200_000);
      String[] lines =
          IntStream.range(0, 15)
              .mapToObj(i -> "{'id':" + i + ",'vector':[1,0,0,0],'text':'" + text + "'}")
              .toArray(String[]::new);
      List<String> collections = List.of(api.fresh(), api.fresh(), api.fresh());
      List<CompletableFuture<HttpReply>> loads;
      try (MemoryBudget.Lease all = api.server.capacity().bulkMemory.lease()) {
        all.resize(Long.MAX_VALUE);
        loads =
            collections.stream().map(c -> supplyAsync(() -> api.bulk(c, lines), THREADS)).toList();
        await("the loads to begin", () -> api.server.capacity().streams.running() == 3);
        assertThat(api.get("/collections").ok().get("collections")).isEmpty();
      }
      assertThat(loads)
          .allSatisfy(load -> assertThat(load.join().counts()).containsExactly(15, 0, 0, 0, 15));
      assertThat(collections).allSatisfy(c -> assertThat(api.count(c)).isEqualTo(15));
      assertThat(api.metric("winnow_bulk_buffered_bytes")).isZero();
    }
  }

  @Test
  void theIdleTimeoutSparesAClientThatTheServerIsHoldingBack() throws Exception {
    byte[] body = utf8((record(1) + " ".repeat(10_000) + "\n").repeat(500));
    try (var api =
        TestServer.start(data, o -> o.set(ServerOption.IDLE_TIMEOUT, Duration.ofSeconds(2)))) {
      CompletableFuture<HttpReply> load;
      try (MemoryBudget.Lease all = api.server.capacity().bulkMemory.lease()) {
        all.resize(Long.MAX_VALUE);
        load = supplyAsync(() -> api.send("POST", "/bulk", body), THREADS);
        await("the load to begin", () -> api.server.capacity().streams.running() == 1);
        Thread.sleep(4_500);
      }
      assertThat(load.join().expect(200).counts()).containsExactly(500, 0, 0, 0, 500);
    }
  }

  @Test
  void onAFullDiskWritesGet507AndSearchesGoOn() throws IOException {
    try (var api = TestServer.start(data)) {
      api.bulk("", record(1), record(2)).ok();
    }
    try (var api = TestServer.start(data, o -> o.set(ServerOption.MIN_FREE_DISK, Long.MAX_VALUE))) {
      HttpReply refusal = api.bulk("", record(3));
      refusal.problem(507, "no line was applied");
      assertThat(refusal.counts()).containsOnly(0);
      assertThat(api.post("/search", SEARCH).hitIds()).containsExactly("r1", "r2");
    }
  }
}
