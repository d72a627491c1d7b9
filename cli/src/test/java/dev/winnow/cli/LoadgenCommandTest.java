package dev.winnow.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.client.CollectionInfo;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.Write;
import dev.winnow.server.WinnowServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Against a real server, whose nth record is the nth nearest to the first query. */
@Timeout(120)
class LoadgenCommandTest {
  @TempDir static Path dir;
  private static WinnowServer server;
  private static WinnowClient client;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @BeforeAll
  static void start() throws IOException, InterruptedException {
    server =
        WinnowServer.start(
            dev.winnow.server.ServerOptions.builder(dir.resolve("data")).port(0).build());
    client = WinnowClient.create(server.url().toString());
    while (!client.isReady()) {
      Thread.sleep(20);
    }
    List<Write> fan =
        IntStream.range(0, 50)
            .mapToObj(n -> Write.upsert("doc-" + n, new float[] {20, n}).metadata(Map.of("n", n)))
            .toList();
    client.collection("docs").bulk(fan);
    Files.write(
        dir.resolve("records.jsonl"),
        fan.stream().map(w -> "{\"id\": \"" + w.id() + "\"}").toList());
    Files.writeString(dir.resolve("queries.jsonl"), "[1, 0]\n[0, 1]\n");
    // Three of these four are true neighbours.
    Files.writeString(dir.resolve("truth.jsonl"), "[0, 1]\n[49, 20]\n");
  }

  @AfterAll
  static void stop() throws IOException {
    client.close();
    server.close();
  }

  @Test
  void reportsLatencyAndRecallAgainstTruthMappedThroughRecords() throws IOException {
    assertThat(loadgen("--rate 100 --truth @truth.jsonl --records @records.jsonl --html @r.html"))
        .isZero();

    assertThat(json().get("requests").asInt()).isEqualTo(20);
    assertThat(json().get("recall").asDouble()).isEqualTo(0.75);
    assertThat(json().get("server_p50_ms").asDouble()).isPositive();
    assertThat(json().get("pages_per_query").asDouble()).isPositive();
    assertThat(out.toString()).contains("p99", "0.7500");
    assertThat(dir.resolve("r.html")).content().contains("<svg");
  }

  @Test
  void withoutRecordsItFallsBackToExactSearchUnderTheSameFilter() {
    assertThat(
            loadgen(
                "--clients 2 --truth @truth.jsonl --filter {\"n\":{\"$gt\":9}} --ef 50 --prefetch never"))
        .isZero();

    assertThat(json().get("truth").asString()).isEqualTo("exact");
    assertThat(json().get("recall").asDouble()).isEqualTo(1);
    assertThat(err.toString()).contains("--records");
  }

  @Test
  void aNamedRecallIsStillGradedAgainstExactSearches() {
    assertThat(loadgen("--rate 100 --recall 0.99")).isZero();

    assertThat(json().get("truth").asString()).isEqualTo("exact");
    assertThat(json().get("recall").asDouble()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "--write-in-place"})
  void aWriteStreamLeavesTheRecordsAsTheyWere(String mode) {
    List<StoredRecord> before = records();
    assertThat(loadgen("--rate 100 --write-rate 100 " + mode)).isZero();

    assertThat(json().at("/writes/records").asInt()).isPositive();
    assertThat(json().get("recall").asDouble()).isEqualTo(1);
    assertThat(records()).containsExactlyInAnyOrderElementsOf(before);
    assertThat(client.collections()).extracting(CollectionInfo::name).containsExactly("docs");
  }

  @ParameterizedTest
  @CsvSource({
    "2, --rate 0, --rate must be",
    "2, --rate NaN, --rate must be",
    "2, --sweep 0, --sweep must be above 0",
    "2, --rate 5 --clients 2, use --connections",
    "2, --timeout 0, --timeout must be",
    "2, --filter {, not valid JSON",
    "2, --write-in-place, needs --write-rate",
    "2, --recall 0.9 --ef 50, cannot go with",
    "1, --recall 0.1, recall",
    "1, --ef 0, ef",
    "2, --html @missing/r.html, cannot be written",
    "1, --truth @truth.jsonl --records @queries.jsonl, queries.jsonl"
  })
  void badInputIsNamedBeforeAnyLoad(int status, String options, String cause) {
    assertThat(loadgen(options)).isEqualTo(status);
    assertThat(err.toString()).contains(cause).hasLineCount(1);
    assertThat(out.toString()).isEmpty();
  }

  /** An at sign stands for the test's directory. */
  private int loadgen(String options) {
    String line =
        "loadgen -c docs --queries @queries.jsonl --k 2 --warmup 0 --duration 0.2 --json @r.json"
            + (" --url " + server.url() + " " + options);
    String[] arguments =
        Stream.of(line.split(" ")).map(word -> word.replace("@", dir + "/")).toArray(String[]::new);
    return Winnow.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(arguments);
  }

  private static JsonNode json() {
    return JsonMapper.shared().readTree(dir.resolve("r.json"));
  }

  private static List<StoredRecord> records() {
    try (Stream<StoredRecord> records = client.collection("docs").records()) {
      return records.toList();
    }
  }
}
