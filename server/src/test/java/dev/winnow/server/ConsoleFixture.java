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
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

/**
 * A real browser and a real server with two collections. Each test starts on a newly loaded list of
 * them, signed in with the read key.
 */
@Tag("slow")
abstract class ConsoleFixture {
  static final String API_KEY = "the-key-that-may-write-and-sign-tokens";
  static final String READ_KEY = "the-key-that-may-read";
  static final String[] AS_WRITER = {"Authorization", "Bearer " + API_KEY};
  static final String MARKUP = "<b class=\"leak\">bold</b> &amp; <img class=\"leak\">";
  static final long LONG_INTEGER = 9_007_199_254_740_993L;
  static final String HIT_IDS = "#search-result .stored.mono";

  static Browser browser;
  static TestServer api;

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

  static void load(String collection, List<Map<String, Object>> records) {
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
    browser.resize(1200, 720);
    browser.open("about:blank");
    browser.open(api.server.url() + "/#collections");
    browser.await("#view-key, #view-collections", "");
    if (browser.texts("#view-key").isEmpty()) {
      browser.click("#forget-key");
    }
    signIn(READ_KEY);
    browser.await("#collection-table", "catalog");
  }

  @AfterEach
  void nothingThrewOrWasBlocked() {
    assertThat(browser.faults).isEmpty();
  }

  static void view(String address) {
    browser.open(api.server.url() + "/#" + address);
    browser.await("#view-" + address.replaceFirst("[/?].*", ""), "");
  }

  static void signIn(String key) {
    browser.fill("#key", key);
    browser.click("#key-form button");
  }

  static void search(String mode, String query, String filter) {
    browser.fill("#mode", mode);
    browser.fill("#query", query);
    browser.fill("#filter", filter);
    browser.click("#search-form button:enabled");
  }
}
