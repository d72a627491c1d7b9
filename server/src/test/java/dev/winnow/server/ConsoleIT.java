package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The console in a real browser, against a real server, signed in with the read key. */
@Tag("slow")
class ConsoleIT {
  private static final String API_KEY = "the-key-that-may-write";
  private static final String READ_KEY = "the-key-that-may-read";
  private static final String[] AS_WRITER = {"Authorization", "Bearer " + API_KEY};
  private static final String MARKUP = "<b class=\"leak\">bold</b> &amp; <img class=\"leak\">";
  private static final long LONG_INTEGER = 9_007_199_254_740_993L;
  private static final String HIT_IDS = "#search-result .stored.mono";

  private static Browser browser;
  private static TestServer api;

  @BeforeAll
  static void start(@TempDir Path home, @TempDir Path data) throws IOException {
    browser = Browser.start(home);
    api = TestServer.start(data, options -> options.apiKey(API_KEY).readKey(READ_KEY));
    load("catalog", products());
    Map<String, Object> metadata = new TreeMap<>(Map.of(MARKUP, MARKUP, "n", LONG_INTEGER));
    load(
        "notes",
        List.of(
            Map.of("id", MARKUP, "vector", List.of(1, 0), "text", MARKUP, "metadata", metadata),
            Map.of("id", "plain", "vector", List.of(0, 1))));
  }

  /** Each kind of product is a cluster of vectors. */
  private static List<Map<String, Object>> products() {
    List<String> kinds = List.of("jacket", "boots", "backpack", "tent", "gloves");
    List<String> traits = List.of("Waterproof", "Lightweight", "Insulated", "Recycled");
    List<String> uses = List.of("winter hikes", "long trails", "wet climbs");
    var random = new Random(7);
    List<float[]> centres = kinds.stream().map(_ -> TestServer.randomVector(random, 256)).toList();
    List<Map<String, Object>> records = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      float[] vector = TestServer.randomVector(random, 256);
      for (int d = 0; d < vector.length; d++) {
        vector[d] += 2 * centres.get(i % 5)[d];
      }
      records.add(
          Map.of(
              "id",
              "item-" + i,
              "vector",
              TestServer.base64(vector),
              "text",
              traits.get(i % 4) + " " + kinds.get(i % 5) + " for " + uses.get(i % 3),
              "metadata",
              new TreeMap<>(Map.of("kind", kinds.get(i % 5), "year", 2019 + i % 7))));
    }
    return records;
  }

  private static void load(String collection, List<Map<String, Object>> records) {
    List<String> lines = records.stream().map(JsonMapper.shared()::writeValueAsString).toList();
    byte[] body = String.join("\n", lines).getBytes(UTF_8);
    api.sendUnchecked("POST", "/collections/" + collection + "/bulk", body, AS_WRITER).expect(200);
  }

  @AfterAll
  static void stop() throws IOException {
    try (var _ = api;
        var _ = browser) {
      // Closes whichever of the two started.
    }
  }

  @BeforeEach
  void openConsole() {
    browser.faults.clear();
    browser.open(api.server.url() + "/#collections");
    browser.await("#view-key, #view-collections", "");
    if (!browser.texts("#view-key").isEmpty()) {
      signIn(READ_KEY);
    }
    browser.await("#collection-table", "catalog");
  }

  @AfterEach
  void nothingThrewOrWasBlocked() {
    assertThat(browser.faults).isEmpty();
  }

  @Test
  void collectionsShowTheirCountsAndSizes() throws IOException {
    List<String> cells = browser.texts("#collection-table tbody tr:first-child td");
    assertThat(cells).startsWith("catalog", "256 dimensions, cosine, 1-bit", "300");
    assertThat(cells.subList(4, 6)).allMatch(size -> size.matches("[\\d.]+ [KM]iB"));
    assertThat(browser.texts("#totals strong")).startsWith("2", "302");
    browser.screenshot("collections");
  }

  @Test
  void searchesShowTheServersHitsAndTheStages() throws IOException {
    view("search/catalog");
    browser.fill("#filter", "");
    browser.click("#search-result .empty button");
    browser.await(HIT_IDS, "item-");

    search("text", "tent", "");
    browser.await("#search-result", "tent for");
    assertThat(browser.texts("#search-result .stored:not(.mono, .note)"))
        .hasSize(10)
        .allMatch(text -> text.contains("tent"));

    String request = "{'id':'item-20','filter':{'year':{'$gte':2023}}}";
    List<String> expected = api.post("/collections/catalog/search", request, AS_WRITER).hitIds();
    search("id", "item-20", "{\"year\": {\"$gte\": 2023}}");
    browser.await("#search-result", "jacket for");
    assertThat(browser.texts(HIT_IDS)).hasSize(10).isEqualTo(expected);
    assertThat(browser.texts("#search-result .bar i")).hasSize(4);
    browser.await("#search-result .legend", "Prefetch and rescore");
    browser.screenshot("search");
  }

  @Test
  void recordsAreShownAsTextAndLongIntegersStayExact() {
    view("search/notes");
    search("vector", "[1. 0.5]", "{\"n\": " + LONG_INTEGER + "}");
    browser.await(HIT_IDS, "bold");
    String quoted = JsonMapper.shared().writeValueAsString(MARKUP);
    assertThat(browser.texts("#search-result .stored"))
        .containsExactly(
            MARKUP, MARKUP, "{%s:%s,\"n\":%d}".formatted(quoted, quoted, LONG_INTEGER));
    assertThat(browser.evaluate("document.querySelectorAll('.leak').length").intValue()).isZero();

    browser.fill("#filter", "");
    browser.click("#search-result button");
    browser.await(HIT_IDS, "plain");
  }

  @Test
  void badInputIsExplained() {
    view("search/notes");
    search("id", "<i>gone</i>", "");
    browser.await("#problem", "<i>gone</i>");
    search("vector", "1, 2, 3", "");
    JsonNode problem =
        api.post("/collections/notes/search", "{'vector':[1,2,3]}", AS_WRITER).problem(400);
    browser.await("#problem", problem.get("detail").stringValue());
    search("text", "bold", "{year");
    browser.await("#problem", "The filter is not valid JSON");
    search("text", "absent", "");
    browser.await("#search-result", "No record matches");
    browser.open(api.server.url() + "/#search/dropped");
    browser.await("#problem", "dropped");
  }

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
  void theReadKeyMeasuresRecallAndOnlyTheApiKeyStoresIt() throws IOException {
    view("recall/catalog");
    browser.click("#tune-form button");
    browser.await("#tune-result h2", "reaches 97.0%");
    assertThat(browser.texts("#tune-result .chosen")).hasSize(1);
    assertThat(browser.texts("#tune-result canvas")).hasSize(1);
    browser.screenshot("recall");

    browser.click("#apply");
    browser.click("#tune-form button");
    browser.await("#problem", "key");
    assertThat(api.get("/collections/catalog", AS_WRITER).ok().has("tuned")).isFalse();

    browser.evaluate("sessionStorage.clear()");
    browser.click("#tune-form button");
    signIn(API_KEY);
    browser.click("#tune-form button");
    browser.await("#tune-result", "now the collection’s default");
    assertThat(api.get("/collections/catalog", AS_WRITER).ok().has("tuned")).isTrue();
    browser.evaluate("sessionStorage.clear()");
  }

  @Test
  void aKeyCanBeForgottenAndAWrongOneIsRefused() throws IOException {
    browser.click("#forget-key");
    signIn("not-the-key");
    browser.await("#problem", "the key is wrong");
    assertThat(browser.texts("#collection-table")).isEmpty();
    browser.screenshot("key");
    signIn(READ_KEY);
    browser.await("#collection-table", "catalog");
  }

  @Test
  void theReferenceCallsTheServerWithTheKey() throws IOException {
    view("api");
    browser.await("#reference", "/collections/{name}/search");
    browser.screenshot("api");
    browser.click("#operations-Collections-listCollections .opblock-summary-control");
    browser.click("#reference .try-out__btn");
    browser.click("#reference .execute");
    browser.await("#reference .live-responses-table", "catalog");
    assertThat(browser.texts("#reference").getFirst()).doesNotContain(READ_KEY, API_KEY);
  }

  @Test
  void anEmptyServerWithNoKeySaysHowToBegin(@TempDir Path data) throws IOException {
    try (TestServer empty = TestServer.start(data)) {
      browser.open(empty.server.url() + "/");
      browser.await("#view-empty", "curl " + empty.server.url() + "/bulk");
      browser.screenshot("empty");
    }
    browser.click("nav a[href='#live']");
    browser.await("#problem", "cannot be reached");
  }

  private static void view(String address) {
    browser.open(api.server.url() + "/#" + address);
    browser.await("#view-" + address.replaceFirst("/.*", ""), "");
  }

  private static void signIn(String key) {
    browser.fill("#key", key);
    browser.click("#key-form button");
  }

  private static void search(String mode, String query, String filter) {
    browser.fill("#mode", mode);
    browser.fill("#query", query);
    browser.fill("#filter", filter);
    browser.click("#search-form button:enabled");
  }
}
