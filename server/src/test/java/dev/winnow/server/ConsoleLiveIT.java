package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.Catalog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The console follows a server as its state changes, with no reload. */
class ConsoleLiveIT extends ConsoleFixture {
  private static final String CHECK_OF_NO_NAME = "winnow check(?! (--repair )?(-c|--collection) )";

  @Test
  void liveFiguresFollowTheTraffic() throws IOException {
    view("live/catalog");
    browser.await("#live-note", "No recent searches");
    TestServer.await(
        "a p99",
        () -> {
          api.post("/collections/catalog/search", "{'id':'item-1'}", AS_WRITER).expect(200);
          return browser.texts("#live-tiles strong").get(2).endsWith(" ms");
        });
    List<String> figures = browser.texts("#live-tiles strong");
    assertThat(figures.get(3)).matches("[1-9][\\d.]*");
    assertThat(figures.get(4)).isIn("Eager", "Backed off");
    assertThat(browser.texts("#view-live canvas")).hasSize(2);
    browser.screenshot("live");
  }

  @Test
  void percentilesComeFromTheDifferenceOfTwoScrapes() {
    JsonNode recent =
        browser.evaluate(
            """
            import('./console/metrics.js').then(({sample, between}) => {
              const scrape = counts => ['0.001', '0.003', '+Inf'].map((le, i) =>
                `winnow_search_seconds_bucket{collection="a",stage="total",le="${le}"} ${counts[i]}`
              ).join('\\n');
              const {searches, p50, p99} =
                between(sample(scrape([900, 900, 900]), 'a', 0), sample(scrape([900, 1000, 1000]), 'a', 4));
              return [searches, p50, p99].map(figure => figure.toFixed(2)).join(' ');
            })
            """);
    assertThat(recent.stringValue()).isEqualTo("25.00 2.00 2.98");
  }

  @Test
  void figuresAreMarkedStaleWhileTheServerDoesNotAnswer() throws IOException {
    view("live/catalog");
    browser.await("#live-tiles", "p99");
    try (var _ = browser.withhold("*/metrics")) {
      browser.await("#view-live.stale #live-note", "Stale: these figures are from");
      browser.await("#problem", "does not answer");
      browser.screenshot("stale");
    }
    browser.await("#view-live:not(.stale)", "");
    assertThat(browser.texts("#problem")).isEmpty();
  }

  @Test
  void refusedSearchesAreShownAsErrors() throws IOException {
    view("live/notes");
    browser.await("#live-tiles", "p99");
    api.post("/collections/notes/search", "{'vector':[1,2,3]}", AS_WRITER).problem(400);
    browser.await("#live-failures", "with status 400");
    assertThat(browser.texts("#live-note").getFirst()).doesNotContain("No recent searches");
    browser.screenshot("failing");
  }

  @Test
  void liveAndRecallFollowAnAliasThatIsSwitched() {
    load("spare", List.of(Map.of("id", "a", "vector", List.of(1, 0))));
    api.call("PATCH", "/collections/spare", "{'recall':0.91}", AS_WRITER).ok();
    try {
      pointAliasAt("spare");
      view("recall/current");
      browser.await("#standing", "91.0%");
      pointAliasAt("catalog");
      TestServer.await(
          "the new target", () -> !browser.texts("#standing strong").contains("91.0%"));

      view("live/current");
      browser.await("#live-note", "No recent searches");
      pointAliasAt("spare");
      TestServer.await(
          "the new collection's traffic",
          () -> {
            api.post("/collections/spare/search", "{'vector':[1,0]}", AS_WRITER).expect(200);
            return browser.texts("#live-tiles strong").stream().anyMatch(t -> t.endsWith(" ms"));
          });
    } finally {
      drop("/aliases/current");
      drop("/collections/spare");
    }
  }

  private static void pointAliasAt(String collection) {
    api.call("PUT", "/aliases/current", "{'collection':'" + collection + "'}", AS_WRITER).ok();
  }

  @ParameterizedTest
  @ValueSource(strings = {"live", "recall"})
  void aCollectionThatIsDroppedLeavesTheScreen(String name) {
    load("passing", List.of(Map.of("id", "a", "vector", List.of(1, 0))));
    view(name + "/passing");
    drop("/collections/passing");
    browser.await("#problem", "There is no collection named passing");
    assertThat(browser.texts("#view-" + name)).isEmpty();
  }

  @Test
  void thePageMovesOnFromRecoveryAndFromAnEmptyServer(@TempDir Path data) throws IOException {
    var options = ServerOptions.builder(data).port(0).build();
    try (var fresh = new TestServer(new WinnowServer(options))) {
      browser.open(fresh.server.url() + "/");
      browser.await("#problem", "recovering");
      fresh.server.recover(Catalog::open);
      browser.await("#first-file", "winnow load ");
      browser.await("#first-record", "curl " + fresh.server.url() + "/bulk");
      assertThat(browser.texts("#problem")).isEmpty();
      browser.screenshot("empty");

      fresh.bulk("", browser.texts("#first-record").getFirst().split("'", -1)[1]).ok();
      browser.await("#collection-table", "default");
    }
    browser.await("#problem", "cannot be reached");
  }

  @Test
  void aDamagedCollectionIsShownWithItsReason(@TempDir Path data) throws IOException {
    try (var before = TestServer.start(data)) {
      before.bulk("/collections/broken", TestServer.record(1)).ok();
      before.bulk("/collections/sound", TestServer.record(1)).ok();
    }
    try (Stream<Path> files = Files.walk(data).filter(Files::isRegularFile)) {
      for (Path file : files.filter(f -> f.toString().contains("broken")).toList()) {
        Files.writeString(file, "overwritten");
      }
    }
    try (var after = TestServer.start(data)) {
      String reason = after.get("/collections").ok().at("/damaged/0/detail").stringValue();
      browser.open(after.server.url() + "/");
      browser.await("#troubles", "broken is out of service: " + reason);
      browser.screenshot("damaged");
      browser.open(after.server.url() + "/#search/broken");
      browser.await("#notices", reason);
      browser.await("#notices code", "winnow check -c broken --url " + after.server.url());
      browser.await("#collection", "sound");
    }
  }

  @Test
  void damageToACollectionThatStillServesIsShownInEveryView(@TempDir Path data) throws IOException {
    try (var before = TestServer.start(data)) {
      before.bulk("/collections/worn", "{'id':'a','vector':[1,0],'text':'fox'}").ok();
      before.call("PUT", "/aliases/other", "{'collection':'worn'}").ok();
    }
    try (Stream<Path> files = Files.walk(data)) {
      Path texts = files.filter(f -> f.toString().endsWith(".wcd")).findFirst().orElseThrow();
      byte[] bytes = Files.readAllBytes(texts);
      bytes[bytes.length - 1] ^= 1;
      Files.write(texts, bytes);
    }
    try (var after = TestServer.start(data)) {
      assertThat(after.post("/collections/worn/check", "{}").ok().get("damaged")).isNotEmpty();
      for (String name : List.of("search", "records", "live", "recall", "api")) {
        browser.open(after.server.url() + "/#" + name + "/other");
        browser.await("#view-" + name, "");
        browser.await("#notices", "worn is damaged");
      }
      browser.screenshot("notice");
      assertThat(browser.texts("#notices").getFirst()).doesNotContainPattern(CHECK_OF_NO_NAME);
    }
  }
}
