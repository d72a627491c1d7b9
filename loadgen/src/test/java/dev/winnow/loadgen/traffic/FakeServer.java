package dev.winnow.loadgen.traffic;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Stands in for a server whose records have fixed scores, and whose searches a test scripts. */
final class FakeServer implements AutoCloseable {
  static {
    // Without it every reply waits out a delayed ACK.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  static final String SETTINGS =
      """
      "dimensions": 2, "metric": "dot", "bits": 2, "analyzer": "french", "recall": 0.9,
      "originals": "float16"
      """;

  /** What happens to the nth timed search. It may block. */
  interface Script {
    /** Returns the status, or 0 to drop the connection. */
    int search(int n) throws InterruptedException;
  }

  final AtomicInteger searches = new AtomicInteger();
  final WinnowClient client;
  volatile Script script = _ -> 200;
  volatile Map<String, Double> scores = Map.of("0", 0.9, "1", 0.8, "2", 0.7, "3", 0.6);
  volatile List<String> hits = List.of("0", "1");

  volatile JsonNode created;

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer http;

  FakeServer() throws IOException {
    http = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 128);
    http.setExecutor(threads);
    http.createContext("/prefix/collections/", this::handle);
    http.start();
    client = WinnowClient.create("http://127.0.0.1:" + http.getAddress().getPort() + "/prefix/");
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      byte[] sent = exchange.getRequestBody().readAllBytes();
      JsonNode request = JsonMapper.shared().readTree(path.endsWith("/bulk") ? new byte[0] : sent);
      if (exchange.getRequestMethod().equals("PUT")) {
        created = request;
      }
      int status = request.has("profile") ? script.search(searches.getAndIncrement()) : 200;
      if (status != 0) {
        String body =
            status == 200
                ? answer(path.substring(path.lastIndexOf('/') + 1), request)
                : "{\"detail\": \"<script>busy\\u001b\"}";
        exchange.sendResponseHeaders(status, 0);
        exchange.getResponseBody().write(body.getBytes(UTF_8));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private String answer(String route, JsonNode request) {
    Stream<String> named =
        request.path("ids").values().stream().map(JsonNode::asString).filter(scores::containsKey);
    return switch (route) {
      case "docs" -> "{\"name\": \"docs\", " + SETTINGS + ", \"count\": " + scores.size() + "}";
      case "get" -> "{\"records\": " + ranked(named, 100) + "}";
      case "rerank" -> "{\"hits\": " + ranked(named, 100) + "}";
      default -> {
        Stream<String> found = request.has("exact") ? scores.keySet().stream() : hits.stream();
        yield "{\"new\": {\"hits\": 1}, \"hits\": "
            + ranked(found, request.path("k").asInt())
            + ", \"took_ms\": 0.25, \"profile\": {\"runs\": 3, \"pages\": 7}}";
      }
    };
  }

  private String ranked(Stream<String> ids, int k) {
    return ids.sorted(
            Comparator.comparingDouble((String id) -> -scores.get(id)).thenComparing(id -> id))
        .limit(k)
        .map(id -> "{\"id\": \"" + id + "\", \"score\": " + scores.get(id) + "}")
        .collect(Collectors.joining(",", "[", "]"));
  }

  @Override
  public void close() {
    client.close();
    http.stop(0);
    threads.shutdownNow();
  }
}
