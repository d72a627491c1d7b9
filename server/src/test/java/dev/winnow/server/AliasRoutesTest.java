package dev.winnow.server;

import static dev.winnow.server.TestServer.KEY;
import static dev.winnow.server.TestServer.bearer;
import static dev.winnow.server.TestServer.record;
import static dev.winnow.server.TestServer.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.http.HttpMethod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AliasRoutesTest {
  private static final String DOCS = "/collections/docs";

  @TempDir Path data;

  @Test
  void anAliasServesWhereverANameDoesExceptToDrop() throws IOException {
    try (var api = TestServer.start(data)) {
      api.bulk("/collections/v1", record(1)).ok();
      api.bulk("/collections/v2", record(2)).ok();
      assertThat(api.call("PUT", "/aliases/docs", "{'collection':'v1'}").ok())
          .hasToString("{\"alias\":\"docs\",\"collection\":\"v1\"}");

      api.bulk(DOCS, record(3)).ok();
      assertThat(api.count("/collections/v1")).isEqualTo(2);
      assertThat(api.get("/metrics").text()).doesNotContain("\"docs\"");
      assertThat(api.call("PUT", DOCS, "{'dimensions':4}").ok().get("name").stringValue())
          .isEqualTo("v1");
      api.call("PUT", DOCS, "{'dimensions':5}").problem(409);
      api.post(DOCS + "/check", "{}").ok();
      byte[] snapshot =
          api.sendUnchecked("GET", DOCS + "/snapshot", new byte[0]).expect(200).body();
      api.send("PUT", DOCS + "/snapshot", snapshot).problem(409, "alias");
      api.call("DELETE", DOCS, "").problem(409, "is an alias");
      api.call("DELETE", "/collections/v1", "").problem(409, "has the alias docs");

      api.call("PUT", "/aliases/docs", "{'collection':'v2'}").ok();
      assertThat(api.post(DOCS + "/search", "{'vector':[1,0,0,0]}").hitIds()).containsExactly("r2");
      api.call("DELETE", "/collections/v1", "").ok();
      api.call("DELETE", "/aliases/docs", "").ok();
      assertThat(api.get("/aliases").ok().get("aliases")).isEmpty();
      api.get(DOCS).problem(404);
      assertThat(api.count("/collections/v2")).isEqualTo(1);
    }
  }

  @Test
  void readsNeverFailWhileOldCollectionsAreDroppedFromBehindTheAlias() throws Exception {
    try (var api = TestServer.start(data)) {
      api.bulk("/collections/v0", record(0)).ok();
      api.call("PUT", "/aliases/docs", "{'collection':'v0'}").ok();
      CompletableFuture<Void> switches =
          CompletableFuture.runAsync(
              () -> {
                for (int v = 1; v <= 8; v++) {
                  api.bulk("/collections/v" + v, record(v)).ok();
                  api.call("PUT", "/aliases/docs", "{'collection':'v" + v + "'}").ok();
                  api.call("DELETE", "/collections/v" + (v - 1), "").ok();
                }
              });
      byte[] search = utf8("{'vector':[1,0,0,0],'include':['vector']}");
      do {
        assertThat(api.sendUnchecked("POST", DOCS + "/search", search).hitIds()).hasSize(1);
        api.sendUnchecked("GET", DOCS, new byte[0]).ok();
        assertThat(api.sendUnchecked("GET", DOCS + "/export", new byte[0]).expect(200).text())
            .hasLineCount(1);
      } while (!switches.isDone());
      switches.get();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDownloadMovesToTheNewCollectionUnlessItHasBegun(boolean begun) throws IOException {
    try (Catalog catalog = Catalog.open(data, CatalogOptions.defaults())) {
      catalog.create("v1", new CollectionSpec(4, Metric.COSINE, 1));
      catalog.create("v2", new CollectionSpec(4, Metric.COSINE, 1));
      catalog.aliases().put("default", "v1");
      Route.Handler overtaken =
          exchange ->
              exchange.download(
                  "text/plain",
                  collection ->
                      out -> {
                        out.write(utf8(collection.name()));
                        if (collection.name().equals("v1")) {
                          if (begun) {
                            out.flush();
                          }
                          catalog.aliases().put("default", "v2");
                          catalog.drop("v1");
                        }
                        collection.refresh();
                      });
      var route = new Route(HttpMethod.GET, "/name", Access.READ, List.of(), overtaken);
      ServerOptions options = ServerOptions.builder(data).port(0).build();
      var service = new HttpService(options, new Prefetcher(), _ -> {}, _ -> List.of(route));
      service.open(catalog);
      try (var _ = new CapturedLog();
          var wire = new Wire(service.listener.port())) {
        String text = wire.head("GET /name").reply().expect(200).text();
        assertThat(text).contains(begun ? "v1" : "v2").doesNotContain(begun ? "v2" : "v1");
      } finally {
        service.close();
      }
    }
  }

  @Test
  void withoutAutoCreateAWriterCannotTakeANameThatWasJustFreed() throws IOException {
    try (var api =
        TestServer.start(data, options -> options.set(ServerOption.NO_AUTO_CREATE, true))) {
      String replace = "{'filter':{'doc':1},'records':[{'id':'a','vector':[1,0,0,0]}]}";
      api.call("PUT", DOCS, "{'dimensions':4}").ok();
      api.bulk(DOCS, record(1)).ok();
      api.post(DOCS + "/replace", replace).ok();
      byte[] snapshot = api.sendUnchecked("GET", DOCS + "/snapshot", new byte[0]).body();
      api.call("DELETE", DOCS, "").ok();

      api.bulk(DOCS, record(2)).problem(404, "no collection docs");
      api.post(DOCS + "/replace", replace).problem(404, "no collection docs");
      api.send("PUT", DOCS + "/snapshot", snapshot).ok();
      assertThat(api.count(DOCS)).isEqualTo(2);
    }
  }

  @Test
  void aMistakeNamesItsCause() throws IOException {
    try (var api = TestServer.start(data)) {
      api.bulk("/collections/v1", record(1)).ok();
      api.call("PUT", "/aliases/docs", "{}").problem(400, "collection is missing");
      api.call("PUT", "/aliases/docs", "{'collection':'v9'}").problem(404, "v9");
      api.call("PUT", "/aliases/docs", "{'collection':'../v1'}").problem(400, "not allowed");
      api.call("PUT", "/aliases/Docs", "{'collection':'v1'}").problem(400, "not allowed");
      api.call("PUT", "/aliases/v1", "{'collection':'v1'}").problem(409, "is a collection");
      api.call("DELETE", "/aliases/v1", "").problem(404, "that is a collection");
    }
  }

  @Test
  void aTokenIsMatchedAgainstTheNameInTheUrl() throws IOException {
    try (var api = TestServer.start(data, options -> options.apiKey(KEY))) {
      api.send("POST", "/collections/v1/bulk", utf8(record(1)), bearer(KEY)).ok();
      api.call("PUT", "/aliases/docs", "{'collection':'v1'}", bearer(KEY)).ok();
      api.call("PUT", "/aliases/other", "{'collection':'docs'}", bearer(KEY)).ok();
      String[] token = api.token("{'collections':['docs']}");

      api.post(DOCS + "/count", "{}", token).ok();
      api.post("/collections/v1/count", "{}", token).problem(403);
      api.post("/collections/other/count", "{}", token).problem(403);
      assertThat(api.get("/aliases", token).ok().findValuesAsString("alias"))
          .containsExactly("docs");
    }
  }
}
