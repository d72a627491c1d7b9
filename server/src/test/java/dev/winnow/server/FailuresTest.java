package dev.winnow.server;

import static dev.winnow.server.TestServer.record;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.jetty.http.HttpMethod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A reply says whose fault a failure was and what was applied, and the log has ours. */
class FailuresTest {
  private static final String CAUSE = "the very cause";

  @TempDir Path data;

  static Stream<Arguments> failures() {
    return Stream.of(
        Arguments.of(new InvalidInputException(CAUSE), 400),
        Arguments.of(new IllegalArgumentException(CAUSE), 500),
        Arguments.of(failedWrite(new ArithmeticException(CAUSE)), 500),
        Arguments.of(failedWrite(new IllegalStateException(new IOException(CAUSE))), 503),
        Arguments.of(failedWrite(new IOException("No space left: " + CAUSE)), 507));
  }

  private static RuntimeException failedWrite(Exception cause) {
    return StoreFailures.explain("write", cause, false);
  }

  @ParameterizedTest
  @MethodSource("failures")
  void everyFailureButTheClientsIsLoggedWithItsCause(RuntimeException failure, int status)
      throws IOException {
    Route.Handler failing =
        _ -> {
          throw failure;
        };
    var route = new Route(HttpMethod.GET, "/fail", Access.NONE, List.of(), failing);
    ServerOptions options = ServerOptions.builder(data).port(0).build();
    var service = new HttpService(options, new Prefetcher(), _ -> {}, _ -> List.of(route));
    try (var log = new CapturedLog();
        var wire = new Wire(service.listener.port())) {
      HttpReply reply = wire.head("GET /fail").reply();
      reply.problem(status);
      assertThat(log.text().contains(CAUSE)).isEqualTo(status >= 500);
      if (status == 500) {
        assertThat(reply.text()).doesNotContain(CAUSE);
      }
    } finally {
      service.close();
    }
  }

  @Test
  void theSameDamageIsLoggedOnce() throws Exception {
    Route.Handler failing =
        _ -> {
          throw new StoreException.Damaged(CAUSE, null);
        };
    var route = new Route(HttpMethod.GET, "/fail", Access.NONE, List.of(), failing);
    ServerOptions options = ServerOptions.builder(data).port(0).build();
    var service = new HttpService(options, new Prefetcher(), _ -> {}, _ -> List.of(route));
    try (var log = new CapturedLog();
        var wire = new Wire(service.listener.port())) {
      wire.head("GET /fail").reply().problem(503);
      Thread.sleep(1_100); // Past the second within which any repeat is left out.
      wire.head("GET /fail").reply().problem(503);
      assertThat(log.text()).containsOnlyOnce("GET /fail failed");
    } finally {
      service.close();
    }
  }

  @Test
  void aDeleteWhoseRefreshFailsSaysThatItStands() throws IOException {
    Path index = data.resolve("collections/default/index");
    Path away = data.resolve("away");
    try (var log = new CapturedLog();
        var api = new TestServer(new WinnowServer(ServerOptions.builder(data).port(0).build()))) {
      Duration never = Duration.ofDays(1);
      api.server.recover(
          (directory, options) ->
              Catalog.open(
                  directory,
                  options.with(
                      o -> {
                        o.refreshInterval = never;
                        o.commitInterval = never;
                      })));
      api.bulk("", record(1), record(2)).ok();
      // This one is still buffered, so the next refresh has files to create.
      api.post("/bulk?refresh=false", record(3)).ok();

      Files.move(index, away);
      HttpReply reply = api.post("/delete", "{'ids':['r1']}");
      Files.move(away, index);

      assertThat(reply.problem(503, "records deleted: 1").get("deleted").intValue()).isOne();
      assertThat(log.text()).contains("POST /delete failed", "NoSuchFileException");
    }
    try (var api = TestServer.start(data)) {
      assertThat(api.post("/search", "{'vector':[1,0,0,0]}").hitIds()).containsExactly("r2", "r3");
    }
  }

  @Test
  void aDeadlineThatPassesInTheQueueIsAnsweredThereAndCountedButNotLogged() throws Exception {
    String search = "{'vector':[1,0,0,0],'ids':['r1'],'timeout_ms':20}";
    String plain = search.replace("'ids':['r1'],", "");
    try (var log = new CapturedLog();
        var api = TestServer.start(data, o -> o.set(ServerOption.MAX_CONCURRENT_SEARCHES, 1))) {
      api.bulk("", record(1)).ok();
      for (String[] request :
          List.of(
              new String[] {"/search", plain},
              new String[] {"/search/batch", "{'searches':[" + plain + "]}"},
              new String[] {"/rerank", search})) {
        try (var _ = api.holdTurn()) {
          api.post(request[0], request[1]).problem(504, "timeout_ms = 20");
        }
      }
      assertThat(api.metric("winnow_rejections_total{reason=\"timeout\"}")).isEqualTo(3);
      assertThat(log.text()).doesNotContain("cut_short");
    }
  }
}
