package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What each view of the console shows. */
class ConsoleIT extends ConsoleFixture {
  @Test
  void collectionsShowTheirCountsAndSizes() throws IOException {
    List<String> cells = browser.texts("#collection-table tbody tr:first-child td");
    assertThat(cells).startsWith("catalog", "256 dimensions, cosine, 4-bit", "300");
    assertThat(cells.get(4)).as("awaiting a graph").isEqualTo("0");
    assertThat(cells.subList(5, 7)).allMatch(size -> size.matches("[\\d.]+ [KM]iB"));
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

    search("text", "bold", "");
    browser.await(HIT_IDS, "bold");
    browser.click("#search-result a");
    browser.await(HIT_IDS, "plain");
  }

  @Test
  void recordsAreBrowsedPageByPageUnderAFilter() throws IOException {
    String ids = "#records-result .stored.mono";
    List<String> tents =
        IntStream.range(0, 300)
            .filter(i -> i % 5 == 3)
            .mapToObj(i -> "item-" + i)
            .sorted()
            .toList();
    view("records/catalog");
    browser.await("#records-result h2", "300 records");
    browser.fill("#records-filter", "{\"kind\": \"tent\"}");
    browser.click("#records-form button:enabled");
    browser.await("#records-result h2", "60 records");
    assertThat(browser.texts(ids)).isEqualTo(tents.subList(0, 50));

    browser.click(".pages a");
    browser.await(".pages", "First page");
    browser.reload();
    browser.await(".pages", "First page");
    assertThat(browser.texts(ids)).isEqualTo(tents.subList(50, 60));
    assertThat(browser.texts(".pages a")).containsExactly("First page", "Previous page");
    browser.screenshot("records");

    view("records/notes");
    browser.await(ids, MARKUP);
    assertThat(browser.texts(".leak")).isEmpty();
  }

  @Test
  void decimalsStayExactInEveryView() {
    String exact = "12345678901234567.89";
    String line = "{'id':'a','vector':[1,0],'text':'fox','metadata':{'n':" + exact + "}}";
    api.post("/collections/prices/bulk", line, AS_WRITER).ok();
    try {
      view("search/prices?query=fox");
      browser.await("#search-result", exact);
      view("records/prices");
      browser.await("#records-result", exact);
      view("api/prices");
      tryOut("search", "{\"text\": \"fox\", \"include\": [\"metadata\"]}");
      browser.await("#reference .live-responses-table", exact);
    } finally {
      drop("/collections/prices");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"[1.0, 0.25]", "AACAPwAAgD4="})
  void aVectorInATextSearchGetsAHint(String vector) {
    view("search/notes");
    search("text", vector, "");
    browser.await("#search-result .warning", "looks like a vector");
    browser.click("#search-result .warning a");
    browser.await(HIT_IDS, "plain");
    assertThat(browser.value("#mode")).isEqualTo("vector");

    search("text", "bold", "");
    browser.await(HIT_IDS, "bold");
    assertThat(browser.texts(".warning")).isEmpty();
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
    search("vector", "array([0.1, ..., 0.9], shape=(1536,))", "");
    browser.await("#problem", "tolist()");
    search("text", "bold", "{year");
    browser.await("#problem", "The filter is not valid JSON");
    search("text", "absent", "");
    browser.await("#search-result", "No record matches");
  }

  @Test
  void theReadKeyMeasuresRecallAndOnlyTheApiKeyStoresIt() throws IOException {
    view("recall/catalog");
    browser.click("#tune-form button");
    browser.await("#tune-result h2", "reaches 98.0%");
    assertThat(browser.texts("#tune-result .chosen")).hasSize(1);
    assertThat(browser.texts("#tune-result canvas")).hasSize(1);
    browser.screenshot("recall");

    browser.click("#apply");
    browser.click("#tune-form button");
    browser.await("#problem", "key");
    assertThat(
            api.get("/collections/catalog", AS_WRITER)
                .ok()
                .at("/measured_recall/source")
                .asString(""))
        .isNotEqualTo("tune");

    signOut();
    signIn(API_KEY);
    view("recall/catalog");
    browser.click("#apply");
    browser.click("#tune-form button");
    browser.await("#tune-result", "now the collection’s recall");
    browser.await("#standing", "tuning queries");

    browser.click("#apply");
    browser.fill("#collection", "notes");
    browser.await("#tune-result", "Measure how many");
    assertThat(browser.texts("#apply:checked")).isEmpty();
    browser.back();
    browser.await("#standing", "tuning queries");
  }

  @Test
  void aKeyCanBeForgottenAndAWrongOneIsRefused() throws IOException {
    signOut();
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
    tryOut("listCollections", "");
    browser.await("#reference .live-responses-table", "catalog");
    assertThat(browser.texts("#reference").getFirst()).doesNotContain(READ_KEY, API_KEY);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "array([1.  , 0.25], dtype=float32)",
        "tensor([[1.0000e+00,\n  2.5000e-01]], device='cuda:0', grad_fn=<DivBackward0>)",
        "[np.float32(1.0), np.float32(0.25)]",
        "(1, 0.25)",
        "AACAPwAAgD4="
      })
  void aVectorIsTakenAsItWasPrinted(String printed) {
    view("search/notes");
    search("vector", printed, "");
    browser.await(HIT_IDS, "plain");
    assertThat(browser.texts("#search-result td[data-label=Score]"))
        .containsExactly("0.9701", "0.2425");
  }

  @Test
  void wordsAndBoostsJoinASearchAndEachPartOfTheScoreIsShown() {
    view("search/notes");
    browser.fill("#mode", "vector");
    browser.fill("#also", "bold");
    browser.fill("#boost", "[{\"filter\": {\"$id\": \"plain\"}, \"weight\": 5}]");
    search("vector", "[1, 0]", "");
    browser.await(HIT_IDS, "plain");
    assertThat(browser.texts(HIT_IDS)).containsExactly("plain", MARKUP);
    assertThat(browser.texts("#search-result td[data-label=Boost]"))
        .containsExactly("5.000", "0.000");
    assertThat(browser.texts("#search-result td[data-label=Vector]"))
        .containsExactly("0.000", "1.000");
    assertThat(browser.texts("#search-result td[data-label=Words]").getLast())
        .matches("0\\.[1-9]\\d+");
  }

  @Test
  void aSearchByTokensShowsTheirScore() {
    load(
        "pages",
        List.of(Map.of("id", "page", "token_vectors", List.of(List.of(1, 0), List.of(0, 1)))));
    try {
      browser.await("#collection-table", "tokens of 2");
      view("search/pages");
      search("tokens", "[[0, 2], [3, 0]]", "");
      browser.await("#search-result td[data-label=Tokens]", "2.000");
    } finally {
      drop("/collections/pages");
    }
  }

  @Test
  void aBlankNumberMeansTheDefault() {
    view("search/catalog?by=id&query=item-1&k=3");
    browser.await(HIT_IDS, "item-");
    assertThat(browser.texts(HIT_IDS)).hasSize(3);
    browser.fill("#k", "");
    browser.click("#search-form button:enabled");
    browser.await(HIT_IDS, "item-");
    assertThat(browser.texts(HIT_IDS)).hasSize(10);
  }

  @Test
  void theTargetRecallIsShown() {
    api.call("PATCH", "/collections/notes", "{'recall':0.995}", AS_WRITER).ok();
    browser.await("td[data-label='Target recall']", "99.5%");
    view("recall/notes");
    assertThat(browser.texts("#standing strong")).startsWith("99.5%");
  }

  @Test
  void aRecallThatFallsShortIsSaidPlainly() {
    // The server works to prevent a shortfall, so the views are handed one.
    JsonNode warnings =
        browser.evaluate(
            """
            Promise.all([import('./console/collections.js'), import('./console/recall.js')])
              .then(([{showCollections}, {showRecall}]) => {
                const measured = (name, recall) => ({name, recall: 0.98,
                  measured_recall: {k: 10, recall, queries: 200, source: 'records', at: '2026-03-01T12:00:00Z'}});
                const collections = [measured('met', 0.98), measured('short', 0.912)];
                showCollections({collections, damaged: [], aliases: []});
                showRecall({info: collections[1]});
                return [...document.querySelectorAll('.warning')].map(e => e.textContent);
              })
            """);
    String said =
        "Recall falls short. Searches find 91.2% of the true nearest 10, and the target is 98.0%.";
    assertThat(warnings.valueStream().map(JsonNode::stringValue))
        .containsExactly("short: " + said, said + " Measure below to see what would help.");
  }

  @Test
  void aRecallIsNeverRoundedUp() {
    JsonNode shown =
        browser.evaluate(
            """
            import('./console/format.js')
              .then(({recall}) => [0.97, 0.9999, 0.999999, 1].map(recall).join(' '))
            """);
    assertThat(shown.stringValue()).isEqualTo("97.0% 99.99% 99.99% 100.0%");

    view("recall/notes");
    browser.fill("#target", "0.9999");
    browser.click("#tune-form button");
    browser.await("#tune-result h2", "reaches 99.99%");
  }

  @Test
  void theReferenceAsksForTheKeyAndItsExampleFitsTheCollection() {
    signOut();
    browser.open("about:blank");
    browser.open(api.server.url() + "/#api/catalog");
    signIn(READ_KEY);
    tryOut("search", "");
    browser.await("#reference .live-responses-table", "item-");
  }

  @Test
  void aPhoneShowsEveryViewWithoutScrollingSideways() throws IOException {
    String name = "n".repeat(64);
    String text = "Waterproof jacket for winter hikes, with a hood and sealed seams";
    load(name, List.of(Map.of("id", "i".repeat(200), "vector", List.of(1, 0), "text", text)));
    try {
      browser.resize(390, 780);
      assertFits("collections/" + name, "#collection-table", name);
      assertFits("search/" + name + "?query=jacket", "#search-result", text);
      String width = "document.querySelector('.stored:not(.mono)').clientWidth";
      assertThat(browser.evaluate(width).intValue()).isGreaterThan(300);
      assertFits("records/" + name, "#records-result", text);
      assertFits("live/" + name, "#live-tiles", "p99");
      assertFits("recall/" + name, "#standing", "Target");
      browser.resize(1200, 720);
      assertFits("collections/" + name, "#collection-table", name);
    } finally {
      drop("/collections/" + name);
    }
  }

  private static void assertFits(String address, String selector, String text) throws IOException {
    view(address);
    browser.await(selector, text);
    int width = browser.evaluate("innerWidth").intValue();
    browser.screenshot(address.replaceFirst("/.*", "-" + width));
    String overflowing =
        """
        [...document.querySelectorAll('html, nav, .card')]
          .filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.className || e.tagName)
        """;
    assertThat(browser.evaluate(overflowing)).as(address).isEmpty();
  }
}
