package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The OpenAPI file, the static files, and requests that reach no route. */
class ProtocolTest extends SharedServerTest {
  private static final byte[] NOTHING = {};
  private static final JsonNode SPEC = JsonMapper.shared().readTree(Contract.TEXT);

  @Test
  void theOpenApiFileHasEveryRouteAndNoOther() {
    List<String> documented = new ArrayList<>();
    for (var path : SPEC.get("paths").properties()) {
      for (var operation : path.getValue().properties()) {
        if (!operation.getKey().equals("parameters")) {
          List<String> parameters =
              operation.getValue().path("parameters").findValuesAsString("$ref").stream()
                  .map(reference -> reference.replaceFirst(".*/", ""))
                  .toList();
          boolean open = operation.getValue().has("security");
          documented.add(describe(operation.getKey(), path.getKey(), parameters, open));
        }
      }
    }
    assertThat(api.server.routes())
        .map(
            route ->
                describe(
                    route.method().name(),
                    route.path().replace('<', '{').replace('>', '}'),
                    route.parameters(),
                    route.access() == Access.NONE))
        .containsExactlyInAnyOrderElementsOf(documented);
    assertThat(api.get("/openapi.json").ok()).isEqualTo(SPEC);
  }

  private static String describe(String method, String path, List<String> query, boolean open) {
    return method.toUpperCase(Locale.ROOT) + " " + path + " " + query + (open ? " open" : "");
  }

  @Test
  void theOpenApiFileHasEveryRequestFieldAndNoOther() {
    Map.of(
            "CollectionSettings", SettingsBody.FIELDS,
            "SearchRequest", RequestBody.SEARCH,
            "BatchRequest", RequestBody.BATCH,
            "RerankRequest", RequestBody.RERANK,
            "TuneRequest", RequestBody.TUNE,
            "GetRequest", RequestBody.GET_IDS,
            "CountRequest", RequestBody.COUNT,
            "DeleteRequest", RequestBody.DELETE_RECORDS,
            "BulkLine", BulkRecords.FIELDS)
        .forEach(ProtocolTest::assertSchemaHas);
    Map.of(
            "ReplaceRequest",
            RequestBody.REPLACE,
            "UpdateRequest",
            RequestBody.UPDATE,
            "Fusion",
            RequestBody.FUSION,
            "Boost",
            RequestBody.BOOST,
            "ListRequest",
            RequestBody.LIST,
            "ExportRequest",
            RequestBody.EXPORT,
            "FacetRequest",
            RequestBody.FACET)
        .forEach(ProtocolTest::assertSchemaHas);
    assertThat(Problem.Kind.values())
        .allSatisfy(
            kind ->
                assertThat(SPEC.at("/components/schemas/Problem/properties/code").toString())
                    .contains(kind.code()));
  }

  private static void assertSchemaHas(String schema, List<String> fields) {
    assertThat(SPEC.at("/components/schemas/" + schema + "/properties").propertyNames())
        .containsExactlyInAnyOrderElementsOf(fields);
  }

  @Test
  void theValidatorNoticesADeparture() {
    HttpReply real = api.get("/health");
    HttpReply extra =
        new HttpReply(200, real.headers(), "{\"status\":\"alive\",\"x\":1}".getBytes(UTF_8));
    assertThat(Contract.judgeReply("GET", "/health", extra).hasErrors()).isTrue();
    assertThat(Contract.judgeRequest("POST", "/search", "{\"k\":0}").hasErrors()).isTrue();
  }

  @Test
  void anUnknownPathOrMethodGetsAProblemDocument() {
    api.sendUnchecked("GET", "/nowhere", NOTHING).problem(404, "/nowhere", "/openapi.json");
    HttpReply wrongMethod = api.sendUnchecked("GET", "/collections/a/search", NOTHING);
    wrongMethod.problem(405, "POST");
    assertThat(wrongMethod.header("Allow")).isEqualTo("POST");
    assertThat(api.sendUnchecked("PUT", "/health", new byte[0]).header("Allow"))
        .isEqualTo("GET, HEAD");
    for (String method : List.of("POST", "OPTIONS", "TRACE", "BREW", "BEFORE")) {
      api.sendUnchecked(method, "/collections/a", NOTHING)
          .problem(405, "GET or HEAD or PUT or DELETE or PATCH");
    }
  }

  @Test
  void aNameInAPathIsDecodedAndNeverShortened() {
    api.sendUnchecked("PUT", "/collections/%70lain/", TestServer.utf8("{'dimensions':4}")).ok();
    for (String other : List.of("plain;x", "plain/x", "x/../plain")) {
      assertThat(api.sendUnchecked("DELETE", "/collections/" + other, NOTHING).status())
          .isIn(400, 404);
    }
    api.call("DELETE", "/collections/plain", "").ok();
  }

  @Test
  void aBadEscapeThatJettyLetsPassIsABadName() throws IOException {
    try (Wire wire = api.connect()) {
      wire.head("PUT /collections/a;%zz", "Content-Length: 16")
          .write("{\"dimensions\":3}")
          .reply()
          .problem(400);
    }
  }

  @Test
  void whatJettyRefusesGetsAProblemDocumentToo() throws IOException {
    Map<String, Integer> requests =
        Map.of(
            "nonsense\r\n\r\n",
            400,
            "GET /%zz HTTP/1.1\r\nHost: localhost\r\n\r\n",
            400,
            "GET /../up HTTP/1.1\r\nHost: localhost\r\n\r\n",
            400,
            "GET /health HTTP/1.1\r\n\r\n",
            400,
            "GET /export?filter=%zz HTTP/1.1\r\nHost: localhost\r\n\r\n",
            400,
            "PUT /collections/a HTTP/1.1\r\nHost: localhost\r\nContent-Length: -1\r\n\r\n",
            400,
            "POST /search HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
            400,
            "POST /bulk HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
            400,
            "GET /" + "a".repeat(9_000) + " HTTP/1.1\r\nHost: localhost\r\n\r\n",
            414,
            "GET / HTTP/1.1\r\nHost: localhost\r\nX: " + "a".repeat(9_000) + "\r\n\r\n",
            431);
    for (var request : requests.entrySet()) {
      try (Wire wire = api.connect()) {
        wire.write(request.getKey()).reply().problem(request.getValue());
      }
    }
  }

  @Test
  void headAnswersAsGetWould() {
    assertThat(api.sendUnchecked("HEAD", "/ready", NOTHING).expect(200).body()).isEmpty();
    api.sendUnchecked("HEAD", "/collections/none", NOTHING).expect(404);
  }

  @Test
  void theConsoleIsServedUnderAStrictPolicyAndNothingElseIs() {
    HttpReply page = api.get("/").expect(200);
    assertThat(page.header("Content-Type")).startsWith("text/html");
    assertThat(page.header("Content-Security-Policy"))
        .contains("default-src 'none'", "frame-ancestors 'none'")
        .doesNotContain("unsafe");
    assertThat(api.sendUnchecked("GET", "/console/index.html", NOTHING).body())
        .isEqualTo(page.body());
    api.sendUnchecked("GET", "/console/none.js", NOTHING).problem(404);
    for (String outside : List.of("..", "%2e%2e", "x/../..", "%252e%252e")) {
      String path = "/console/" + outside + "/dev/winnow/server/openapi.json";
      assertThat(api.sendUnchecked("GET", path, NOTHING).status()).isIn(400, 404);
    }
  }
}
