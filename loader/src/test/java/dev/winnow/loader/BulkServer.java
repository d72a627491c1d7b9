package dev.winnow.loader;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A server with one collection, which refuses ids that start with "bad" and fails on cue. */
final class BulkServer implements AutoCloseable {
  /** Stop after {@code lines} lines with this status. Status 0 hangs up. */
  record Fault(int status, int lines, int retryAfterSeconds) {}

  record Bulk(List<String> ids, boolean refreshes, long nanos) {}

  final Map<String, JsonNode> records = new ConcurrentHashMap<>();
  final List<Bulk> bulks = new CopyOnWriteArrayList<>();

  /** By the id of a request's first line. Each strikes once. */
  final Map<String, Fault> faults = new ConcurrentHashMap<>();

  volatile ObjectNode settings;
  volatile Consumer<Bulk> beforeApplying = _ -> {};

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer http;

  BulkServer() throws IOException {
    http = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
    http.createContext("/collections/c", this::collection);
    http.createContext("/collections/c/bulk", this::bulk);
    http.createContext("/collections/c/get", this::get);
    http.createContext("/collections/c/refresh", exchange -> reply(exchange, 200, object()));
    http.setExecutor(threads);
    http.start();
  }

  String url() {
    return "http://127.0.0.1:" + http.getAddress().getPort();
  }

  private void collection(HttpExchange exchange) throws IOException {
    if (exchange.getRequestMethod().equals("PUT")) {
      ObjectNode given = (ObjectNode) JsonMapper.shared().readTree(exchange.getRequestBody());
      settings = object().put("name", "c").put("metric", "cosine").put("bits", 1);
      settings.put("analyzer", "unicode").put("originals", "float32").put("recall", 0.98);
      settings.setAll(given);
    }
    if (settings == null) {
      reply(exchange, 404, object().put("detail", "no such collection"));
    } else {
      reply(exchange, 200, settings.deepCopy().put("count", records.size()));
    }
  }

  private void get(HttpExchange exchange) throws IOException {
    ObjectNode body = object();
    ArrayNode found = body.putArray("records");
    for (JsonNode id : JsonMapper.shared().readTree(exchange.getRequestBody()).path("ids")) {
      if (records.containsKey(id.asString())) {
        found.add(records.get(id.asString()));
      }
    }
    reply(exchange, 200, body);
  }

  private void bulk(HttpExchange exchange) throws IOException {
    List<JsonNode> lines =
        new String(exchange.getRequestBody().readAllBytes(), UTF_8)
            .lines()
            .map(JsonMapper.shared()::readTree)
            .toList();

    List<String> ids = lines.stream().map(line -> line.get("id").asString()).toList();
    Bulk bulk = new Bulk(ids, exchange.getRequestURI().getQuery() == null, System.nanoTime());
    bulks.add(bulk);
    beforeApplying.accept(bulk);
    Fault fault = faults.remove(ids.getFirst());
    int applied = fault == null ? lines.size() : fault.lines;
    ObjectNode body = object();
    ArrayNode errors = body.putArray("errors");
    int failed = 0;
    for (int i = 0; i < applied; i++) {
      if (!ids.get(i).startsWith("bad")) {
        records.put(ids.get(i), lines.get(i));
      } else if (++failed <= 100) {
        errors
            .addObject()
            .put("line", i + 1)
            .put("id", ids.get(i))
            .put("detail", "no " + ids.get(i));
      }
    }
    body.put("upserted", applied - failed).put("failed", failed).put("lines_applied", applied);
    if (fault == null) {
      reply(exchange, failed > 0 ? 422 : 200, body);
    } else if (fault.status == 0) {
      exchange.close();
    } else {
      exchange.getResponseHeaders().add("Retry-After", "" + fault.retryAfterSeconds);
      reply(exchange, fault.status, body.put("detail", "not now"));
    }
  }

  private static ObjectNode object() {
    return JsonMapper.shared().createObjectNode();
  }

  private static void reply(HttpExchange exchange, int status, JsonNode body) throws IOException {
    try (exchange) {
      byte[] bytes = body.toString().getBytes(UTF_8);
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  @Override
  public void close() {
    http.stop(0);
    threads.shutdownNow();
  }
}
