package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.lucene.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import tools.jackson.databind.json.JsonMapper;

/**
 * A real browser and a real server with two collections, shared by all tests. Each test starts on a
 * newly loaded list of them, signed in with the read key.
 */
@Tag("slow")
@ExtendWith(ConsoleFixture.Shared.class)
abstract class ConsoleFixture {
  static final String API_KEY = "the-key-that-may-write-and-sign-tokens";
  static final String READ_KEY = "the-key-that-may-read";
  static final String[] AS_WRITER = {"Authorization", "Bearer " + API_KEY};
  static final String MARKUP = "<b class=\"leak\">bold</b> &amp; <img class=\"leak\">";
  static final long LONG_INTEGER = 9_007_199_254_740_993L;
  static final String HIT_IDS = "#search-result .stored.mono";

  static Browser browser;
  static TestServer api;

  /** Starts the browser and the server for the first class, and stops them after the last. */
  static final class Shared implements BeforeAllCallback {
    @Override
    public void beforeAll(ExtensionContext context) throws IOException {
      if (api != null) {
        return;
      }
      Path folder = Files.createTempDirectory("winnow-console");
      AutoCloseable stop = () -> stop(folder);
      context.getRoot().getStore(Namespace.GLOBAL).put(folder, stop);
      start(folder);
    }
  }

  private static void start(Path folder) throws IOException {
    browser = Browser.start(Files.createDirectory(folder.resolve("browser")));
    Path data = Files.createDirectory(folder.resolve("data"));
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

  private static void stop(Path folder) throws IOException {
    try (var _ = api;
        var _ = browser) {
      api = null;
      browser = null;
    }
    IOUtils.rm(folder);
  }

  @BeforeEach
  void openConsole() {
    browser.resize(1200, 720);
    browser.open(api.server.url() + "/health");
    browser.evaluate("sessionStorage.clear()");
    browser.clearHistory();
    browser.faults.clear();
    browser.open(api.server.url() + "/#collections");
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

  static void signOut() {
    browser.click("#forget-key");
    browser.await("#view-key", "");
  }

  /** Signs in with a new read token, which lasts an hour. */
  static void signInWithToken(String claims) {
    signOut();
    signIn(token("'expires_in':3600," + claims));
    browser.await("#forget-key", "");
  }

  static String token(String claims) {
    return api.post("/tokens", "{" + claims + "}", AS_WRITER).ok().get("token").stringValue();
  }

  static void drop(String path) {
    api.call("DELETE", path, "", AS_WRITER).ok();
  }

  /** Sends an operation of the API view, with its example if the body is empty. */
  static void tryOut(String operationId, String body) {
    String operation = "#reference [id$='-" + operationId + "']";
    browser.click(operation + " .opblock-summary-control");
    browser.click(operation + " .try-out__btn");
    if (!body.isEmpty()) {
      browser.type(operation + " textarea", body);
    }
    browser.click(operation + " .execute");
  }

  static void search(String mode, String query, String filter) {
    browser.fill("#mode", mode);
    browser.fill("#query", query);
    browser.fill("#filter", filter);
    browser.click("#search-form button:enabled");
  }
}
