package dev.winnow.server;

import static dev.winnow.server.TestServer.bearer;
import static dev.winnow.server.TestServer.record;
import static dev.winnow.server.TestServer.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AccessTest {
  private static final byte[] NOTHING = {};
  private static final Set<String> OPEN =
      Set.of("/health", "/ready", "/openapi.json", "/", "/console/index.html");

  @TempDir Path data;

  @Test
  void everyRouteAsksForTheKeyThatItShould() throws IOException {
    try (var api = TestServer.start(data, options -> options.apiKey("Write\n").readKey("Read"))) {
      for (Route route : api.server.routes()) {
        String method = route.method().name();
        String path = route.path().replaceAll("\\{\\w+}", "a").replace("<file>", "index.html");
        if (OPEN.contains(path)) {
          api.sendUnchecked(method, path, NOTHING).expect(200);
          continue;
        }
        HttpReply anonymous = api.send(method, path, NOTHING);
        anonymous.problem(401, "Authorization");
        assertThat(anonymous.header("WWW-Authenticate")).startsWith("Bearer");
        boolean writes =
            method.matches("PUT|PATCH|DELETE")
                || path.matches(".*/(tokens|bulk|replace|update|delete|refresh|compact)");
        assertThat(api.send(method, path, NOTHING, bearer("Read")).status() == 403)
            .as(method + " " + path)
            .isEqualTo(writes);
        assertThat(api.send(method, path, NOTHING, bearer("Write")).status()).isIn(200, 400, 404);
      }
      api.sendUnchecked("HEAD", "/collections", NOTHING).expect(401);

      api.send("POST", "/bulk", utf8(record(1) + record(2)), bearer("Write")).ok();
      api.post("/tune", "{'k':1}", bearer("Read")).ok();
      api.post("/tune", "{'k':1,'apply':true}", bearer("Read")).problem(403);
      // With a key, the key alone decides.
      api.get("/collections", "Authorization", "bearer Read", "Origin", "https://a.example").ok();
      for (String wrong : List.of("write", "Writ", "Write1", "Write Read")) {
        HttpReply refusal = api.get("/collections", bearer(wrong));
        assertThat(refusal.problem(401).toString()).doesNotContain("Writ");
      }
    }
  }

  @Test
  void withNoKeyOtherOriginsAndHostsAreRefused() throws IOException {
    try (var api =
        TestServer.start(
            data, options -> options.set(ServerOption.ALLOWED_HOST, List.of("Winnow")))) {
      String own = api.server.url().toString();
      for (String origin : List.of("https://a.example", "null", "http://127.0.0.1:1", own + "0")) {
        api.send("POST", "/bulk", utf8(record(1)), "Origin", origin).problem(403, "origin");
      }
      api.get("/collections", "Sec-Fetch-Site", "cross-site").problem(403);
      api.get("/", "Sec-Fetch-Site", "cross-site").expect(200);
      assertThat(api.get("/collections", "Origin", own).ok().get("collections")).isEmpty();

      for (String host : List.of("localhost:7333", "[::1]:7333", "127.0.0.1", "winnow:7333")) {
        underHost(api, host).ok();
      }
      for (String host : List.of("a.example", "localhost.a.example", "127.0.0.1.a.example:7333")) {
        underHost(api, host).problem(403, "--allowed-host");
      }
    }
  }

  private static HttpReply underHost(TestServer api, String host) throws IOException {
    try (Wire wire = api.connect()) {
      return wire.write("GET /collections HTTP/1.1\r\nHost: " + host + "\r\n\r\n").reply();
    }
  }

  @Test
  void aPublicAddressWithNoKeyIsRefusedBeforeAnythingIsOpened() {
    ServerOptions options =
        ServerOptions.builder(data).set(ServerOption.HOST, "0.0.0.0").port(0).apiKey("").build();
    assertThatThrownBy(() -> WinnowServer.start(options))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("WINNOW_API_KEY", "--allow-unauthenticated");
    assertThat(data).isEmptyDirectory();
  }

  @Test
  void aKeyOrTheWaiverAllowsAPublicAddress() {
    for (ServerOptions.Builder allowed :
        List.of(
            ServerOptions.builder(data).apiKey("key"),
            ServerOptions.builder(data).set(ServerOption.ALLOW_UNAUTHENTICATED, true))) {
      assertThat(
              HttpListener.address(allowed.set(ServerOption.HOST, "0.0.0.0").build())
                  .isAnyLocalAddress())
          .isTrue();
    }
  }

  @Test
  void unusableKeysAreRefusedWithoutBeingShown() {
    ServerOptions.Builder options = ServerOptions.builder(data);
    assertThatThrownBy(() -> options.apiKey("top secret")).hasMessageNotContaining("secret");
    assertThatThrownBy(() -> options.apiKey("secret").readKey("secret").build())
        .hasMessageContaining("different")
        .hasMessageNotContaining("secret");
  }
}
