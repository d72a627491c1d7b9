package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

/**
 * Walks every route of the OpenAPI file with each kind of caller. A route that is not listed here
 * must refuse every token, so opening a new one is a decision that shows in this file.
 */
class TokenRoutesTest {
  private static final Set<String> OPEN =
      Set.of("GET /health", "GET /ready", "GET /openapi.json", "GET /", "GET /console/{file}");
  private static final Set<String> METRICS = Set.of("GET /metrics", "GET /backup");
  private static final Set<String> NAMES = Set.of("GET /collections", "GET /aliases");
  private static final Set<String> SCOPED =
      ofCollections(
          "GET ",
          "POST /search",
          "POST /search/batch",
          "POST /rerank",
          "POST /get",
          "POST /count",
          "POST /list",
          "POST /facet",
          "GET /export",
          "POST /export");
  private static final Set<String> READS =
      ofCollections("POST /tune", "POST /check", "GET /snapshot");
  private static final Set<String> WRITES =
      ofCollections(
          "PUT ",
          "PATCH ",
          "DELETE ",
          "POST /bulk",
          "POST /delete",
          "POST /replace",
          "POST /update",
          "POST /refresh",
          "POST /compact",
          "PUT /snapshot");

  @TempDir Path data;

  /** Each route under a collection's name, and at the root, where it means {@code default}. */
  private static Set<String> ofCollections(String... routes) {
    Set<String> all = new TreeSet<>();
    for (String route : routes) {
      all.add(route.replace(" ", " /collections/{name}"));
      all.add(route);
    }
    return all;
  }

  @Test
  void eachCallerReachesItsRoutesAndNoOthers() throws IOException {
    try (var api = TestServer.start(data, options -> options.apiKey(TestServer.KEY).readKey("r"))) {
      String both = "'collections':['a*','default']";
      String[] write = api.token("{" + both + ",'access':'write'}");
      String[] read = api.token("{" + both + ",'access':'read'}");
      String[] filtered = api.token("{" + both + ",'filter':{'t':1}}");
      String[] metrics = api.token("{'collections':['*'],'access':'metrics'}");
      String[] forOthers = api.token("{'collections':['b*','ab','defaul'],'access':'write'}");

      assertReaches(walk(api, write), NAMES, SCOPED, READS, WRITES);
      assertReaches(walk(api, read), NAMES, SCOPED, READS);
      assertReaches(walk(api, filtered), NAMES, SCOPED);
      assertReaches(walk(api, metrics), METRICS);
      assertReaches(walk(api, forOthers), NAMES);
      assertReaches(walk(api, TestServer.bearer("r")), METRICS, NAMES, SCOPED, READS);
      assertThat(walk(api, TestServer.bearer(TestServer.KEY)).values())
          .allSatisfy(status -> assertThat(status).isIn(200, 400, 404));
      walk(api)
          .forEach(
              (route, status) ->
                  assertThat(status).as(route).isEqualTo(OPEN.contains(route) ? 200 : 401));
    }
  }

  @SafeVarargs
  private static void assertReaches(Map<String, Integer> statuses, Set<String>... groups) {
    Set<String> allowed = new TreeSet<>(OPEN);
    for (Set<String> group : groups) {
      allowed.addAll(group);
    }
    assertThat(statuses).containsKeys("POST /tokens", "POST /search");
    statuses.forEach(
        (route, status) -> {
          if (allowed.contains(route)) {
            assertThat(status).as(route).isIn(200, 400, 404);
          } else {
            assertThat(status).as(route).isEqualTo(403);
          }
        });
  }

  /** The status of every route for an empty request. GET and HEAD must agree. */
  private static Map<String, Integer> walk(TestServer api, String... headers) {
    Map<String, Integer> statuses = new LinkedHashMap<>();
    for (var entry : JsonMapper.shared().readTree(Contract.TEXT).get("paths").properties()) {
      String path =
          entry.getKey().replace("{file}", "index.html").replaceAll("\\{(name|alias)}", "a");
      for (String key : entry.getValue().propertyNames()) {
        if (!key.equals("parameters")) {
          String method = key.toUpperCase(Locale.ROOT);
          int status = api.sendUnchecked(method, path, new byte[0], headers).status();
          statuses.put(method + " " + entry.getKey(), status);
          if (method.equals("GET")) {
            api.sendUnchecked("HEAD", path, new byte[0], headers).expect(status);
          }
        }
      }
    }
    return statuses;
  }
}
