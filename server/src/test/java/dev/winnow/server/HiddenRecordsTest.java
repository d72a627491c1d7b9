package dev.winnow.server;

import static dev.winnow.server.TestServer.KEY;
import static dev.winnow.server.TestServer.base64;
import static dev.winnow.server.TestServer.bearer;
import static dev.winnow.server.TestServer.randomVector;
import static dev.winnow.server.TestServer.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/**
 * The collection {@code shared} has two tenants' records and {@code alone} only acme's. To acme's
 * token they must look the same, in answers and in errors.
 */
class HiddenRecordsTest {
  private static final String NEAR = "'vector':[1,0,0,0]";
  private static TestServer api;
  private static String[] acme;

  @BeforeAll
  static void start(@TempDir Path data) throws IOException {
    api = TestServer.start(data, options -> options.apiKey(KEY));
    Random random = new Random(1);
    StringBuilder shared = new StringBuilder();
    StringBuilder alone = new StringBuilder();
    for (int i = 0; i < 40; i++) {
      // The other tenant's ids sort among acme's, and its metadata has other keys and types.
      String line = "{'id':'%d%s','vector':'%s','text':'%s','metadata':{'tenant':'%2$s',%s}}\n";
      String own =
          line.formatted(i, "acme", base64(randomVector(random, 4)), "pump", "'doc':" + i % 7);
      alone.append(own);
      shared.append(own);
      shared.append(
          line.formatted(
              i,
              "zeta",
              base64(randomVector(random, 4)),
              "pump secret",
              "'doc':['a','b'],'plan':1"));
    }
    api.send("POST", "/collections/shared/bulk", utf8(shared.toString()), bearer(KEY)).ok();
    api.send("POST", "/collections/alone/bulk", utf8(alone.toString()), bearer(KEY)).ok();
    acme = api.token("{'collections':['shared','alone'],'filter':{'tenant':'acme'}}");
  }

  @AfterAll
  static void stop() throws IOException {
    api.close();
  }

  /** The expected status, the route and the body. */
  static Stream<String> requests() {
    return Stream.of(
        "200 /search {" + NEAR + ",'k':100,'include':['metadata','text']}",
        "200 /search {" + NEAR + ",'exact':true,'offset':5}",
        "200 /search {" + NEAR + ",'group_by':'doc','group_size':2}",
        "200 /search {" + NEAR + ",'group_by':'plan'}",
        "200 /search {" + NEAR + ",'diversity':0.5}",
        "200 /search {" + NEAR + ",'filter':{'$or':[{'tenant':'zeta'},{'doc':1}]}}",
        "200 /search {" + NEAR + ",'filter':{'$not':{'tenant':'acme'}}}",
        "200 /search {" + NEAR + ",'text':'secret'}",
        "200 /search {'text':'secret'}",
        "200 /search {'id':'1acme'}",
        "404 /search {'id':'1zeta'}",
        "404 /search {'id':'1zeta','text':'pump'}",
        "200 /search/batch {'searches':[{" + NEAR + "},{'id':'2acme'},{'text':'secret'}]}",
        "404 /search/batch {'searches':[{" + NEAR + "},{'id':'1zeta'}]}",
        "200 /rerank {" + NEAR + ",'ids':['1zeta','1acme','none']}",
        "200 /get {'ids':['1zeta','1acme','none']}",
        "200 /count {}",
        "200 /count {'filter':{'$id':{'$prefix':'1'}}}",
        "200 /list {'limit':3,'after':'1zeta'}",
        "200 /list {'limit':40}",
        "200 /facet {'key':'tenant'}",
        "200 /facet {'key':'doc'}",
        "200 /facet {'key':'plan'}",
        "403 /search {" + NEAR + ",'profile':true}",
        "403 /search/batch {'searches':[{" + NEAR + "},{" + NEAR + ",'profile':true}]}",
        "403 /rerank {" + NEAR + ",'ids':['1acme'],'profile':true}");
  }

  @ParameterizedTest
  @MethodSource("requests")
  void aReplyIsAsIfHiddenRecordsWereNotStored(String request) {
    String[] parts = request.split(" ", 3);
    List<String> replies =
        Stream.of("shared", "alone")
            .map(name -> api.post("/collections/" + name + parts[1], parts[2], acme))
            .map(reply -> reply.expect(Integer.parseInt(parts[0])).text())
            .map(text -> text.replaceAll("\"took_ms\":[0-9.E-]+", ""))
            .toList();
    assertThat(replies.getFirst()).isEqualTo(replies.getLast());
  }

  @Test
  void anExportHasOnlyTheTenantsRecords() {
    List<String> own = api.get("/collections/alone/export", acme).text().lines().toList();
    assertThat(api.get("/collections/shared/export", acme).text().lines())
        .hasSize(40)
        .containsExactlyInAnyOrderElementsOf(own);
    assertThat(
            api.sendUnchecked(
                    "GET",
                    "/collections/shared/export?filter=%7B%22plan%22:1%7D",
                    new byte[0],
                    acme)
                .expect(200)
                .body())
        .isEmpty();
  }

  @Test
  void theListOfCollectionsHasNoSizes() {
    JsonNode collections = api.get("/collections", acme).ok().get("collections");
    assertThat(collections).hasSize(2);
    assertThat(collections.get(1).propertyNames())
        .contains("name", "dimensions", "metric", "bits")
        .isSubsetOf("name", "dimensions", "metric", "bits", "analyzer", "recall", "originals");
  }
}
