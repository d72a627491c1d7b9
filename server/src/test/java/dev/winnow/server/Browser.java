package dev.winnow.server;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * One tab of the headless Chromium on the PATH, for one thread. It speaks the DevTools protocol
 * over the JDK's WebSocket, so there is no driver to install or to match to the browser.
 */
final class Browser implements AutoCloseable {
  private static final JsonMapper JSON = JsonMapper.shared();

  /** Uncaught exceptions, and whatever the content security policy blocked. */
  final List<String> faults = new CopyOnWriteArrayList<>();

  private final Map<Integer, CompletableFuture<JsonNode>> calls = new ConcurrentHashMap<>();
  private final AtomicInteger loads = new AtomicInteger();
  private final HttpClient http = HttpClient.newHttpClient();
  private final Process process;
  private WebSocket socket;
  private String session;
  private int lastCall;

  private Browser(Process process) {
    this.process = process;
  }

  /** Starts the browser with its files in the given directory, or skips the test. */
  static Browser start(Path home) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(executable().toString());
    command.addAll(
        List.of(
            "--headless",
            "--disable-gpu",
            "--hide-scrollbars",
            "--disable-quic",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-extensions",
            "--disable-sync",
            "--disable-dev-shm-usage",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--remote-debugging-port=0",
            "--user-data-dir=" + home));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox"); // Chromium refuses to start as root without it.
    }
    command.add("about:blank");
    Path log = home.resolve("chromium.log");
    var builder = new ProcessBuilder(command).redirectErrorStream(true);
    var browser = new Browser(builder.redirectOutput(log.toFile()).start());
    try {
      browser.attach(home.resolve("DevToolsActivePort").toFile());
      return browser;
    } catch (IOException | RuntimeException | AssertionError e) {
      browser.close();
      throw new AssertionError("Chromium did not start:\n" + Files.readString(log), e);
    }
  }

  private static Path executable() {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(System.getenv().getOrDefault("PATH", ""))
        .map(directory -> Path.of(directory, "chromium"))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseGet(() -> abort("there is no chromium on the PATH, so the console is not tested"));
  }

  private void attach(File portFile) throws IOException {
    TestServer.await("Chromium's port", () -> portFile.length() > 0 || !process.isAlive());
    List<String> address = Files.readAllLines(portFile.toPath());
    URI uri = URI.create("ws://127.0.0.1:" + address.get(0) + address.get(1));
    socket = http.newWebSocketBuilder().buildAsync(uri, new Messages()).join();
    JsonNode tab = call("Target.createTarget", Map.of("url", "about:blank")).get("targetId");
    session =
        call("Target.attachToTarget", Map.of("targetId", tab, "flatten", true))
            .get("sessionId")
            .stringValue();
    call("Runtime.enable", Map.of());
    call("Log.enable", Map.of());
    call("Page.enable", Map.of());
  }

  void resize(int width, int height) {
    call(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  /**
   * Goes to an address as a link does. If only its fragment is new, the page is not loaded anew.
   */
  void open(String url) {
    int before = loads.get();
    if (call("Page.navigate", Map.of("url", url)).has("loaderId")) {
      TestServer.await("the page", () -> loads.get() > before);
    }
  }

  void reload() {
    int before = loads.get();
    call("Page.reload", Map.of());
    TestServer.await("the page", () -> loads.get() > before);
  }

  /** Chromium keeps 50 entries, and a full history can lose those that a test goes back to. */
  void clearHistory() {
    call("Page.resetNavigationHistory", Map.of());
  }

  void back() {
    evaluate("new Promise(done => { onhashchange = () => done(); history.back(); })");
  }

  /** Leaves the page's requests for matching URLs without an answer, until the result is closed. */
  Closeable withhold(String urlPattern) {
    call("Fetch.enable", Map.of("patterns", List.of(Map.of("urlPattern", urlPattern))));
    return () -> call("Fetch.disable", Map.of());
  }

  /** The value of a JavaScript expression, once any promise has settled. */
  JsonNode evaluate(String script) {
    JsonNode reply = call("Runtime.evaluate", expression(script));
    assertThat(reply.has("exceptionDetails")).as("%s threw %s", script, reply).isFalse();
    return reply.get("result").path("value");
  }

  private static Map<String, ?> expression(String script) {
    return Map.of("expression", script, "returnByValue", true, "awaitPromise", true);
  }

  /** The text of each visible element that matches. There is none while the page is replaced. */
  List<String> texts(String selector) {
    String script =
        "[...document.querySelectorAll(%s)].filter(e => e.checkVisibility()).map(e => e.textContent)"
            .formatted(JSON.writeValueAsString(selector));
    JsonNode reply = send("Runtime.evaluate", expression(script));
    assertThat(reply.path("result").has("exceptionDetails")).as("%s", reply).isFalse();
    return reply.at("/result/result/value").valueStream().map(JsonNode::stringValue).toList();
  }

  /** Waits until a visible element that matches holds the text. */
  void await(String selector, String text) {
    try {
      TestServer.await(
          text + " in " + selector,
          () -> !faults.isEmpty() || texts(selector).stream().anyMatch(t -> t.contains(text)));
    } catch (AssertionError e) {
      throw new AssertionError("the page shows:\n" + evaluate("document.body.innerText"), e);
    }
    assertThat(faults).isEmpty();
  }

  void click(String selector) {
    evaluate(visible(selector) + ".click()");
  }

  void fill(String selector, String value) {
    evaluate(
        "Object.assign(%s, {value: %s}).dispatchEvent(new Event('change'))"
            .formatted(visible(selector), JSON.writeValueAsString(value)));
  }

  /** Replaces a field's text as a keyboard does, which React needs to notice the change. */
  void type(String selector, String text) {
    evaluate("(field => { field.focus(); field.select(); })(%s)".formatted(visible(selector)));
    call("Input.insertText", Map.of("text", text));
  }

  String value(String selector) {
    return evaluate(visible(selector) + ".value").stringValue();
  }

  private String visible(String selector) {
    await(selector, "");
    return "document.querySelector(" + JSON.writeValueAsString(selector) + ")";
  }

  /** Saves a picture under {@code target/screenshots}, for a person to look at. */
  void screenshot(String name) throws IOException {
    String png = call("Page.captureScreenshot", Map.of()).get("data").stringValue();
    Path folder = Files.createDirectories(Path.of("target", "screenshots"));
    Files.write(folder.resolve(name + ".png"), Base64.getDecoder().decode(png));
  }

  private JsonNode call(String method, Map<String, ?> parameters) {
    JsonNode reply = send(method, parameters);
    assertThat(reply.has("error")).as("%s failed: %s", method, reply).isFalse();
    return reply.get("result");
  }

  private JsonNode send(String method, Map<String, ?> parameters) {
    int id = ++lastCall;
    var answer = new CompletableFuture<JsonNode>();
    calls.put(id, answer);
    var message = JSON.createObjectNode().put("id", id).put("method", method);
    message.set("params", JSON.valueToTree(parameters));
    if (session != null) {
      message.put("sessionId", session);
    }
    socket.sendText(message.toString(), true).join();
    return answer.orTimeout(TestServer.PATIENCE.toSeconds(), SECONDS).join();
  }

  @Override
  public void close() {
    http.shutdownNow();
    List<ProcessHandle> children = process.descendants().toList();
    // Asked politely, it removes its own temporary files.
    process.destroy();
    process.onExit().completeOnTimeout(process, 20, SECONDS).join().destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  private final class Messages implements WebSocket.Listener {
    private final StringBuilder text = new StringBuilder();

    @Override
    public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
      text.append(part);
      if (last) {
        JsonNode message = JSON.readTree(text.toString());
        text.setLength(0);
        if (message.has("id")) {
          calls.remove(message.get("id").intValue()).complete(message);
        } else if (message.at("/method").asString("").equals("Page.loadEventFired")) {
          loads.incrementAndGet();
        } else if (message.at("/method").asString("").equals("Runtime.exceptionThrown")
            || message.at("/params/entry/source").asString("").equals("security")) {
          faults.add(message.toString());
        }
      }
      from.request(1);
      return null;
    }
  }
}
