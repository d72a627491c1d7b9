package dev.winnow.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a real server cannot be made to do on demand. {@code ClientIT} covers the routes. */
@Timeout(60)
class WinnowClientTest {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
  private static final float[] VECTOR = {1, -2};

  private HttpServer server;
  private String url;
  private WinnowClient client;
  private CollectionClient docs;
  private volatile HttpHandler handler;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
    server.createContext("/", exchange -> handler.handle(exchange));
    server.start();
    url = "http://127.0.0.1:" + server.getAddress().getPort();
    client = WinnowClient.builder(url + "/proxy/").apiKey("secret\n").build();
    docs = client.collection("docs");
  }

  @AfterEach
  void stop() {
    client.close();
    server.stop(0);
  }

  @Test
  void aMeasuredRecallIsEmptyUntilTheServerHasOne() {
    handler = exchange -> reply(exchange, 200, "{'name': 'docs'}");
    assertThat(docs.info().measuredRecall()).isEmpty();

    String measured =
        "{'k': 10, 'recall': 0.97, 'queries': 200, 'at': '2026-03-01T12:00:00Z', 'source': 'tune'}";
    handler = exchange -> reply(exchange, 200, "{'measured_recall': " + measured + "}");
    assertThat(docs.info().measuredRecall().orElseThrow())
        .extracting(
            RecallMeasurement::k,
            RecallMeasurement::recall,
            RecallMeasurement::queries,
            RecallMeasurement::at)
        .containsExactly(10, 0.97, 200, Instant.parse("2026-03-01T12:00:00Z"));
  }

  @Test
  void whatAReplyLeavesOutIsEmptyAndWhatIsNewIsKept() {
    handler = exchange -> reply(exchange, 200, "{'best': null, 'metric': 'new', 'more': null}");
    assertThat(docs.check().damaged()).isEmpty();
    assertThat(docs.check().setAside()).isEmpty();
    assertThat(docs.check().lost()).isZero();
    assertThat(docs.tune(TuneRequest.ownRecall()).best()).isEmpty();
    assertThat(docs.info().analyzer()).isEmpty();
    assertThat(docs.info().fields()).containsEntry("metric", "new").containsEntry("more", null);
    assertThat(client.backupStatus().lagSeconds()).isNaN();
  }

  @Test
  void sendsTheKeyAndBase64AndToleratesNewFields() {
    var seen = new CompletableFuture<List<String>>();
    handler =
        exchange -> {
          seen.complete(
              List.of(
                  exchange.getRequestURI().toString(),
                  exchange.getRequestHeaders().getFirst("Authorization"),
                  new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
          reply(exchange, 200, "{'hits': [{'id': 'a', 'score': 0.5, 'new': [1]}], 'newer': true}");
        };
    SearchRequest search = SearchRequest.near(VECTOR);
    assertThat(search.k(3)).isNotEqualTo(search);
    SearchResult result = docs.search(search);

    assertThat(seen.join())
        .containsExactly(
            "/proxy/collections/docs/search", "Bearer secret", "{\"vector\":\"AACAPwAAAMA=\"}");
    assertThat(result.hits().getFirst().score()).isEqualTo(0.5);
    assertThat(result.fields()).containsEntry("newer", true);
  }

  @Test
  void aProblemCarriesItsDetailRetryAfterAndCounts() {
    handler =
        exchange -> {
          exchange.getResponseHeaders().add("Retry-After", "2");
          reply(exchange, 429, "{'code': 'overloaded', 'detail': 'busy', 'lines_applied': 7}");
        };
    ProblemException problem =
        catchThrowableOfType(ProblemException.class, () -> docs.bulk(List.of(Write.delete("a"))));

    assertThat(problem).hasMessage("busy (HTTP 429)");
    assertThat(problem.code()).isEqualTo("overloaded");
    assertThat(problem.retryAfter()).contains(Duration.ofSeconds(2));
    assertThat(problem.bulkResult().orElseThrow().linesApplied()).isEqualTo(7);
  }

  @Test
  void aRedirectIsNotFollowedWithTheKey() {
    handler =
        exchange -> {
          exchange.getResponseHeaders().add("Location", url + "/elsewhere");
          reply(
              exchange, exchange.getRequestURI().getPath().equals("/elsewhere") ? 200 : 307, "{}");
        };
    assertThatThrownBy(docs::count).hasMessageContaining("307");
  }

  @Test
  void aFileOfAuthoritiesMustHoldACertificate(@TempDir Path dir) throws IOException {
    for (String text : List.of("", "no certificate")) {
      Path pem = Files.writeString(dir.resolve("ca.pem"), text);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> WinnowClient.builder(url).caCert(pem))
          .withMessageContaining("ca.pem holds no PEM certificate");
    }
  }

  @Test
  void aReplyFromSomethingElseIsNamedAsSuch() {
    handler = exchange -> reply(exchange, 502, "<h1>Bad\r\ngateway</h1>");
    assertThatThrownBy(docs::export).hasMessageEndingWith("<h1>Bad gateway</h1> (HTTP 502)");
    handler = exchange -> reply(exchange, 200, "<h1>Welcome</h1>");
    assertThatThrownBy(docs::count).hasMessageContaining("does not answer like a Winnow server");
  }

  @Test
  void anUnreachableServerIsExplained() throws IOException {
    // Bound but not listening, so that the port is ours and refuses connections.
    try (Socket reserved = new Socket()) {
      reserved.bind(new InetSocketAddress(LOOPBACK, 0));
      String dead = "http://127.0.0.1:" + reserved.getLocalPort();
      try (WinnowClient lost = WinnowClient.create(dead)) {
        assertThat(lost.isReady()).isFalse();
        assertThatThrownBy(lost::collections)
            .isInstanceOf(ConnectionException.class)
            .hasMessageContainingAll(dead, "winnow serve");
      }
    }
  }

  @Test
  void theBackupStatusNamesWhatIsFailing() {
    handler =
        exchange ->
            reply(
                exchange,
                exchange.getRequestURI().getPath().endsWith("/backup") ? 200 : 404,
                "{'role': 'follower', 'lag_seconds': 0.4, 'last_error': 'the store is away'}");
    try (WinnowClient follower = WinnowClient.create(url)) {
      BackupStatus status = follower.backupStatus();
      assertThat(status.role()).isEqualTo("follower");
      assertThat(status.lagSeconds()).isEqualTo(0.4);
      assertThat(status.lastError()).hasValue("the store is away");
    }
  }

  @Test
  void aSilentServerTimesOut() {
    handler = _ -> {};
    try (WinnowClient hasty = WinnowClient.builder(url).timeout(Duration.ofMillis(200)).build()) {
      assertThatThrownBy(hasty::collections)
          .isInstanceOf(ConnectionException.class)
          .hasMessageMatching(".*(within 200 ms|timed out)");
    }
  }

  @Test
  void aBulkReachesTheServerBeforeItsLastWriteExists() {
    var firstByte = new CompletableFuture<Integer>();
    handler =
        exchange -> {
          firstByte.complete(exchange.getRequestBody().read());
          long lines = new String(exchange.getRequestBody().readAllBytes(), UTF_8).lines().count();
          reply(exchange, 200, "{'upserted': " + lines + "}");
        };
    Iterable<Write> writes =
        () ->
            IntStream.range(0, 5000)
                .mapToObj(i -> Write.upsert("id" + (i == 4999 ? firstByte.join() : i), VECTOR))
                .iterator();
    assertThat(docs.bulk(writes).upserted()).isEqualTo(5000);
  }

  @Test
  void aFailingSourceAbortsTheUploadAndIsReportedAsItself() {
    handler = exchange -> reply(exchange, 200, "{}");
    InputStream failing =
        new InputStream() {
          @Override
          public int read() throws IOException {
            throw new IOException("bad sector");
          }

          @Override
          public int read(byte[] buffer, int offset, int length) throws IOException {
            return read();
          }
        };
    assertThatThrownBy(() -> docs.restore(failing)).hasMessage("bad sector");
  }

  @Test
  void aDownloadThatIsCutShortFails() throws IOException {
    var opened = new CompletableFuture<Boolean>();
    handler =
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(new byte[10]);
          exchange.getResponseBody().flush();
          opened.join();
          throw new IOException("hang up");
        };
    try (InputStream snapshot = docs.snapshot()) {
      opened.complete(true);
      assertThatThrownBy(snapshot::readAllBytes).hasMessageContaining("cut short");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "localhost:7333", "ftp://host", "http://host?a", "http://u:pw@host"})
  void refusesWhatIsNotAServersUrl(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> WinnowClient.builder(text))
        .withMessageContaining("the server's URL")
        .withMessageNotContaining("pw");
  }

  @Test
  void callersTextCannotChangeAPathAHeaderOrAnOperator() {
    assertThatIllegalArgumentException().isThrownBy(() -> client.collection("a/../b"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> WinnowClient.builder(url).apiKey("hidden\r\nX: y"))
        .withMessageNotContaining("hidden");
    assertThatIllegalArgumentException().isThrownBy(() -> Filter.eq("$not", "x"));
    assertThatIllegalArgumentException().isThrownBy(() -> Filter.parse("{\"a\": 1} {\"b\": 2}"));
    assertThatIllegalArgumentException().isThrownBy(() -> Filter.parse("{\"a\": 1, \"a\": 2}"));
  }

  private static void reply(HttpExchange exchange, int status, String body) throws IOException {
    exchange.getRequestBody().readAllBytes();
    byte[] bytes = body.replace('\'', '"').getBytes(UTF_8);
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }
}
