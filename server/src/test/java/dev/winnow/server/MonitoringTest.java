package dev.winnow.server;

import static dev.winnow.server.TestServer.record;
import static dev.winnow.server.TestServer.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.search.SearchOutcome;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class MonitoringTest extends SharedServerTest {
  private static final SearchOutcome OUTCOME =
      new SearchOutcome(List.of(), List.of(), Profile.ofPages(3, 4, 5, 6, 7), 10);

  @Test
  void metricsFollowACollectionUntilItIsDropped() {
    String c = "/collections/watched";
    api.bulk(c, record(1), record(2), record(3), "{'op':'delete','id':'r3'}", "bad").expect(422);
    JsonNode profile =
        api.post(c + "/search", "{'vector':[1,0,0,0],'profile':true}").ok().get("profile");

    String label = "{collection=\"watched\"";
    assertThat(api.metric("winnow_records" + label + "}")).isEqualTo(2);
    assertThat(api.metric("winnow_records_written_total" + label + ",op=\"upsert\"}")).isEqualTo(3);
    assertThat(api.metric("winnow_records_written_total" + label + ",op=\"delete\"}")).isEqualTo(1);
    assertThat(api.metric("winnow_records_refused_total" + label + "}")).isEqualTo(1);
    assertThat(api.metric("winnow_search_seconds_count" + label + ",stage=\"rescore\"}")).isOne();
    assertThat(api.metric("winnow_search_pages_total" + label + "}"))
        .isPositive()
        .isEqualTo(profile.get("pages").doubleValue());
    assertThat(api.metric("winnow_disk_free_bytes")).isPositive();
    assertThat(api.metric("winnow_connections_open"))
        .isPositive()
        .isLessThan(api.metric("winnow_connections_limit"));
    assertThat(api.get("/metrics").text())
        .contains("winnow_search_seconds_bucket", "jvm_memory_used_bytes", "process_cpu_usage");

    api.call("DELETE", c, "").ok();
    assertThat(api.get("/metrics").text()).doesNotContain("watched");
  }

  @Test
  void nothingThatAClientMakesUpBecomesALabel() {
    api.sendUnchecked("INVENTED", "/invented", new byte[0]).expect(404);
    api.post("/collections/invented/search", "{'vector':[1]}").expect(404);
    api.bulk("/collections/invented", "bad").expect(422);
    assertThat(api.get("/metrics").text()).doesNotContainIgnoringCase("invented");
  }

  @Test
  void collectionsPastTheBoundShareALabel() {
    try (var metrics = new ServerMetrics(api.server.capacity(), new Prefetcher())) {
      assertThat(IntStream.range(0, 300).mapToObj(i -> metrics.of("c" + i)).distinct())
          .hasSize(ServerMetrics.MAX_COLLECTION_LABELS + 1);
    }
  }

  @Test
  void aRequestThatEndsAfterADropDoesNotBringItsSeriesBack(@TempDir Path data) throws IOException {
    try (var metrics = new ServerMetrics(api.server.capacity(), new Prefetcher());
        Catalog catalog = Catalog.open(data, CatalogOptions.defaults())) {
      metrics.forget("dropped");
      metrics.of("dropped").written(1, 0, 0);
      metrics.sample(catalog);
      var text = new ByteArrayOutputStream();
      metrics.scrape(text);
      assertThat(text.toString(StandardCharsets.UTF_8))
          .contains("winnow_collections")
          .doesNotContain("\"dropped\"");
    }
  }

  @Test
  void onlyAFewScrapesHoldTheirRepliesAtOnce() {
    Gate scrapes = api.server.capacity().scrapes;
    List<Gate.Permit> held = IntStream.range(0, 8).mapToObj(_ -> scrapes.enter()).toList();
    try {
      api.get("/metrics").problem(429, "scrapes");
    } finally {
      held.forEach(Gate.Permit::close);
    }
    api.get("/metrics").expect(200);
  }

  @Test
  void theManualListsEveryMetric() throws IOException {
    api.bulk(api.fresh(), record(1)).ok();
    List<String> names =
        api.get("/metrics")
            .text()
            .lines()
            .filter(line -> line.startsWith("# TYPE winnow_"))
            .map(line -> line.split(" ", -1)[2].replaceFirst("_max$", ""))
            .map(name -> "`" + name + "`")
            .toList();
    assertThat(names).hasSizeGreaterThan(30);
    assertThat(Files.readString(Path.of("../docs/operations.md"))).contains(names);
  }

  @Test
  void aSlowQueryIsOneLineOfAsciiWithItsProfile() {
    List<String> lines = new ArrayList<>();
    var log = new SlowQueryLog(Duration.ofMillis(5), lines::add);
    byte[] body =
        utf8(
            "{'text':'a\\nWARN forged \\u001b[2J\\u2028é','filter':{'t':'"
                + "x".repeat(9_999)
                + "'}}");
    RequestBody search =
        JsonInput.readBody(
            body, body.length, _ -> {}, in -> new RequestBody(in, RequestBody.SEARCH));

    log.searched("docs", search, 4_999_999, OUTCOME);
    assertThat(lines).isEmpty();
    log.searched("docs", search, 5_000_000, OUTCOME);
    assertThat(lines).singleElement().asString().matches("[ -~]{1,1500}");
    JsonNode line = JsonMapper.shared().readTree(lines.getFirst());
    assertThat(line.get("text").stringValue()).isEqualTo(search.spec().text());
    assertThat(line.at("/profile/stalls").intValue()).isEqualTo(7);

    for (int i = 0; i < 10_000; i++) {
      log.searched("docs", search, 5_000_000, OUTCOME);
    }
    assertThat(lines).hasSizeBetween(10, 1_000);
  }
}
