package dev.winnow.server;

import static dev.winnow.server.TestServer.KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CrossOriginTest {
  private static final String PAGE = "https://app.example.com";
  private static final String ALLOW = "Access-Control-Allow-Origin";

  @TempDir Path data;

  @Test
  void aListedOriginPassesThePreflightAndCanReadRepliesAndErrors() throws IOException {
    try (TestServer api = start("http://localhost:5173", "HTTPS://App.example.com:443/")) {
      HttpReply preflight = preflight(api, PAGE).expect(204);
      assertThat(preflight.header("Access-Control-Allow-Headers")).contains("Authorization");
      assertThat(preflight.header("Access-Control-Allow-Methods")).contains("PATCH");

      String[] keyed = {"Origin", PAGE, "Authorization", "Bearer " + KEY};
      for (HttpReply reply :
          List.of(
              preflight,
              api.get("/collections", keyed).expect(200),
              api.get("/collections", "Origin", PAGE).expect(401),
              api.post("/search", "{", keyed).expect(400),
              api.sendUnchecked("GET", "/nothing", new byte[0], keyed).expect(404))) {
        assertThat(reply.headers().allValues(ALLOW)).containsExactly(PAGE);
        assertThat(reply.header("Access-Control-Expose-Headers")).isEqualTo("Retry-After");
        assertThat(reply.header("Vary")).isEqualTo("Origin");
      }
    }
  }

  @Test
  void otherOriginsAreNotAllowed() throws IOException {
    try (TestServer api = start(PAGE)) {
      for (String other : List.of("http://app.example.com", PAGE + ".example.org", "null")) {
        assertThat(preflight(api, other).expect(405).header(ALLOW)).isNull();
        assertThat(api.get("/health", "Origin", other).header(ALLOW)).isNull();
      }
    }
  }

  @Test
  void aStarAllowsEveryOrigin() throws IOException {
    try (TestServer api = start("*")) {
      assertThat(preflight(api, PAGE).expect(204).header(ALLOW)).isEqualTo(PAGE);
    }
  }

  @Test
  void itNeedsAKeyAndRealOrigins() {
    assertThatThrownBy(
            () -> ServerOptions.builder(data).set(ServerOption.CORS_ORIGIN, List.of(PAGE)).build())
        .hasMessageContaining("needs a key");
    for (String bad : List.of("app.example.com", PAGE + "/search", "https://*.example.com", "")) {
      assertThatThrownBy(
              () ->
                  ServerOptions.builder(data)
                      .set(ServerOption.CORS_ORIGIN, List.of(bad))
                      .apiKey("key")
                      .build())
          .hasMessageContaining("is not an origin");
    }
  }

  @Test
  @Tag("slow")
  void aBrowserLetsOnlyTheListedPageReadAReply(@TempDir Path home) throws IOException {
    HttpServer site =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    site.createContext(
        "/",
        page -> {
          page.sendResponseHeaders(200, 0);
          page.close();
        });
    site.start();
    String origin = "http://127.0.0.1:" + site.getAddress().getPort();
    String status =
        """
        fetch('%s/collections/c', {
          method: 'PUT',
          headers: {Authorization: 'Bearer %s', 'Content-Type': 'application/json'},
          body: '{"dimensions": 4}',
        }).then(reply => reply.status, () => 0)\
        """;
    try (Browser browser = Browser.start(home)) {
      browser.open(origin);
      try (TestServer api = start(origin)) {
        assertThat(browser.evaluate(status.formatted(api.server.url(), KEY)).intValue())
            .isEqualTo(200);
        assertThat(browser.evaluate(status.formatted(api.server.url(), "wrong")).intValue())
            .isEqualTo(401);
      }
      try (TestServer api = start(PAGE)) {
        assertThat(browser.evaluate(status.formatted(api.server.url(), KEY)).intValue()).isZero();
      }
    } finally {
      site.stop(0);
    }
  }

  private TestServer start(String... origins) throws IOException {
    return TestServer.start(
        data, options -> options.apiKey(KEY).set(ServerOption.CORS_ORIGIN, List.of(origins)));
  }

  private static HttpReply preflight(TestServer api, String origin) {
    return api.sendUnchecked(
        "OPTIONS",
        "/search",
        new byte[0],
        "Origin",
        origin,
        "Access-Control-Request-Method",
        "POST");
  }
}
