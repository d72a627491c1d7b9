package dev.winnow.server;

import dev.winnow.indexing.VectorCollection;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Rounds of requests to one collection, such as its users are likely to send. For one thread.
 *
 * <p>The compiler leaves out every branch that it has not seen taken, and taking one later sends
 * the whole method back to the interpreter. So the requests are varied, while plain searches, whose
 * speed matters most, are half of them.
 */
final class WarmUpRequests {
  private static final JsonMapper JSON = JsonMapper.shared();
  private static final List<String> BODY_PARTS = List.of("text", "metadata");
  private static final List<String> WORDS = List.of("red", "Green", "blue", "café", "it's", "2026");

  /** Each round of reads gives each of its records one kind of request besides a plain search. */
  private static final int KINDS = 12;

  private static final int MAX_QUERY_CHARS = 40;
  private static final int LINES_PER_BULK = 50;

  /** Few enough that most writes replace a record, which leaves deletions in the segments. */
  private static final int WRITTEN_IDS = 400;

  private final WarmUp client;
  private final HttpService server;
  private final String name;
  private final int dimensions;

  private final SplittableRandom random = new SplittableRandom();

  WarmUpRequests(WarmUp client, HttpService server, VectorCollection collection) {
    this.client = client;
    this.server = server;
    this.name = collection.name();
    this.dimensions = collection.settings().dimensions();
  }

  /** Finds some records at random, and asks for what is near them, in every way. */
  void read() throws IOException {
    List<String> all = List.of("vector", "text", "metadata");
    Object sample = Map.of("vector", base64(randomVector()), "k", KINDS, "include", all);
    List<JsonNode> records =
        JSON.readTree(post("/search", sample)).path("hits").valueStream().toList();
    List<String> ids = records.stream().map(record -> record.path("id").asString()).toList();
    for (int kind = 0; kind < KINDS && !records.isEmpty(); kind++) {
      JsonNode record = records.get(kind % records.size());
      String vector = base64(JSON.treeToValue(record.path("vector"), float[].class));
      post("/search", Map.of("vector", vector, "k", kind % 3 == 0 ? 10 : 100));
      readInOneWay(kind, record, vector, ids);
    }
  }

  private void readInOneWay(int kind, JsonNode record, String vector, List<String> ids)
      throws IOException {
    switch (kind) {
      case 0 -> post("/search", Map.of("vector", record.path("vector"), "include", BODY_PARTS));
      case 1 -> post("/search", Map.of("vector", record.path("vector"), "timeout_ms", 10_000));
      case 2 -> post("/search", Map.of("vector", vector, "filter", filterLike(record)));
      // Nearly all records pass, so the graph is walked as it is once some are deleted.
      case 3 -> post("/search", Map.of("vector", vector, "filter", allBut(ids.getFirst())));
      case 4 -> post("/search", Map.of("text", wordsOf(record), "include", BODY_PARTS));
      case 5 -> post("/search", Map.of("vector", vector, "text", wordsOf(record)));
      case 6 -> post("/search", Map.of("id", ids.getLast(), "profile", true));
      // With every page cached, nothing else would reach the prefetcher.
      case 7 -> post("/search", Map.of("vector", vector, "k", 100, "prefetch", "always"));
      case 8 -> post("/search/batch", Map.of("searches", List.of(Map.of("vector", vector))));
      case 9 -> post("/rerank", Map.of("vector", vector, "ids", ids));
      case 10 -> post("/get", Map.of("ids", ids.subList(0, 1)));
      default -> post("/count", Map.of("filter", filterLike(record)));
    }
  }

  /** A condition that the record meets, on one of its own keys. */
  private Object filterLike(JsonNode record) {
    List<Map.Entry<String, JsonNode>> usable =
        record.path("metadata").properties().stream()
            .filter(entry -> entry.getValue().isString() || entry.getValue().isNumber())
            .filter(entry -> !entry.getKey().startsWith("$"))
            .toList();
    if (usable.isEmpty()) {
      return Map.of("$id", record.path("id"));
    }
    Map.Entry<String, JsonNode> entry = usable.get(random.nextInt(usable.size()));
    JsonNode value = entry.getValue();
    Object condition = value.isNumber() ? Map.of("$gte", value) : Map.of("$in", List.of(value));
    return Map.of(entry.getKey(), random.nextBoolean() ? value : condition);
  }

  private static Object allBut(String id) {
    return Map.of("$id", Map.of("$ne", id));
  }

  private static String wordsOf(JsonNode record) {
    int[] start = record.path("text").asString("").codePoints().limit(MAX_QUERY_CHARS).toArray();
    return "warm " + new String(start, 0, start.length);
  }

  /** Stores, patches and deletes made-up records. It makes one more small segment. */
  void write() throws IOException {
    var lines = new ByteArrayOutputStream();
    String last = "";
    for (int i = 0; i < LINES_PER_BULK; i++) {
      last = Integer.toString(random.nextInt(WRITTEN_IDS));
      addLine(lines, madeUpRecord(last));
    }
    if (random.nextInt(4) == 0) {
      addLine(lines, Map.of("op", "update", "id", last, "metadata", Map.of("seen", true)));
      addLine(lines, Map.of("op", "delete", "id", random.nextInt(WRITTEN_IDS)));
    }
    client.post(server, path("/bulk"), lines.toByteArray());
  }

  private Object madeUpRecord(String id) {
    Object vector = random.nextInt(25) == 0 ? randomVector() : base64(randomVector());
    if (random.nextBoolean()) {
      return Map.of("id", id, "vector", vector);
    }
    String word = WORDS.get(random.nextInt(WORDS.size()));
    Object metadata = Map.of("word", word, "year", random.nextInt(2_000, 2_030), "tags", WORDS);
    return Map.of("id", id, "vector", vector, "text", word + " note " + id, "metadata", metadata);
  }

  private static void addLine(ByteArrayOutputStream lines, Object line) {
    lines.writeBytes(JSON.writeValueAsBytes(line));
    lines.write('\n');
  }

  private byte[] post(String route, Object body) throws IOException {
    return client.post(server, path(route), JSON.writeValueAsBytes(body));
  }

  private String path(String route) {
    return name.equals("default") && random.nextBoolean() ? route : "/collections/" + name + route;
  }

  private float[] randomVector() {
    float[] vector = new float[dimensions];
    for (int i = 0; i < dimensions; i++) {
      vector[i] = (float) (random.nextGaussian() / Math.sqrt(dimensions));
    }
    return vector;
  }

  private static String base64(float[] vector) {
    var bytes = ByteBuffer.allocate(Float.BYTES * vector.length).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asFloatBuffer().put(vector);
    return Base64.getEncoder().encodeToString(bytes.array());
  }
}
