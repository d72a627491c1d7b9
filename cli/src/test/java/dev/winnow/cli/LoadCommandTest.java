package dev.winnow.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.Metric;
import dev.winnow.client.Refresh;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.WinnowClient;
import dev.winnow.loader.LoadProgress;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code winnow load} against a real server. */
final class LoadCommandTest {
  private static final String SAMPLES = "../loader/src/test/resources/vector-files/";

  @TempDir static Path folder;
  private static WinnowServer server;
  private static WinnowClient client;
  private static String home;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @BeforeAll
  static void start() throws IOException {
    home = System.setProperty("user.home", folder.toString());
    server = WinnowServer.start(ServerOptions.builder(folder.resolve("data")).port(0).build());
    client = WinnowClient.create(server.url().toString());
  }

  @AfterAll
  static void stop() throws IOException {
    System.setProperty("user.home", home);
    client.close();
    server.close();
  }

  private int load(String collection, String... arguments) {
    Stream<String> start = Stream.of("load", "--url", server.url().toString(), "-c", collection);
    return Winnow.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(Stream.concat(start, Stream.of(arguments)).toArray(String[]::new));
  }

  private static String manyRows() throws IOException {
    Stream<String> rows =
        IntStream.range(0, 8_500)
            .mapToObj(i -> "{\"id\":\"r" + i + "\",\"vector\":[1," + i % 97 + "," + i / 97 + "]}");
    return Files.write(folder.resolve("many.jsonl"), rows.toList()).toString();
  }

  @Test
  void waitReturnsOnceEveryRecordHasAGraph() throws IOException {
    assertThat(load("waited", manyRows(), "--wait")).as(err.toString()).isZero();
    assertThat(out.toString().lines()).last().isEqualTo("No record waits for a graph.");
    assertThat(client.collection("waited").info().awaitingGraph()).isZero();
    assertThat(client.collection("waited").info().segments()).isOne();
  }

  @Test
  void theLastLineCountsWhatWaitsAndWaitFailsIfMergesAreBlocked() throws IOException {
    byte[] reply =
        """
        {"name": "full", "dimensions": 3, "metric": "cosine", "bits": 1, "count": 9000,
         "awaiting_graph": 9000, "merges_blocked": true, "upserted": 1, "lines_applied": 1}
        """
            .getBytes(UTF_8);
    HttpServer full =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    full.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getRequestBody().readAllBytes();
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, reply.length);
            exchange.getResponseBody().write(reply);
          }
        });
    full.start();
    try {
      String file =
          Files.writeString(folder.resolve("one.jsonl"), "{\"id\":\"a\",\"vector\":[1,2,3]}")
              .toString();
      String url = "http://127.0.0.1:" + full.getAddress().getPort();
      var winnow = Winnow.commandLine().setOut(new PrintWriter(out)).setErr(new PrintWriter(err));
      assertThat(winnow.execute("load", "--url", url, file)).as(err.toString()).isZero();
      assertThat(out.toString().lines().toList().getLast())
          .startsWith("9,000 records wait for a graph");

      assertThat(winnow.execute("load", "--url", url, file, "--wait")).isOne();
      assertThat(err.toString()).contains("9,000 records wait", "lacks the free disk or memory");
    } finally {
      full.stop(0);
    }
  }

  private static List<String> exported(String collection) throws IOException {
    Path file = folder.resolve(collection + ".jsonl");
    try (var export = client.collection(collection).export()) {
      Files.copy(export, file);
    }
    return Files.readAllLines(file).stream().sorted().toList();
  }

  @Test
  void everyKindOfFileAndAnExportLoadToTheSameRecords() throws IOException {
    String records = SAMPLES + "records/records.jsonl.gz";
    assertThat(load("npy", SAMPLES + "vectors/f2.npy", "--records", records, "--metric", "dot"))
        .as("%s", err)
        .isZero();
    assertThat(out.toString()).startsWith("Loaded 12 records into 'npy'").hasLineCount(1);
    CollectionClient npy = client.collection("npy");
    assertThat(npy.info().metric()).isEqualTo(Metric.DOT);
    StoredRecord last = npy.get(List.of("011")).getFirst();
    assertThat(last.vector().orElseThrow()).containsExactly(3, 3.125f, 3.25f, 3.375f);
    assertThat(last.metadata()).containsAllEntriesOf(Map.of("price", 11.25, "note", "n11"));

    List<String> expected = exported("npy");
    assertThat(expected).hasSize(12);
    Map<String, String> others =
        Map.of(
            "csv", SAMPLES + "tables/german.csv",
            "parquet", SAMPLES + "tables/shards",
            "export", folder.resolve("npy.jsonl").toString());
    for (Map.Entry<String, String> other : others.entrySet()) {
      assertThat(load(other.getKey(), other.getValue(), "--batch-size", "5"))
          .as("%s", err)
          .isZero();
      assertThat(exported(other.getKey())).isEqualTo(expected);
    }
  }

  @Test
  void anExportComesBackUnchanged() throws IOException {
    String lines =
        """
        {"id": "a", "vector": [0.1, 2], "metadata": {"gone": null, "in": {"x": null, "l": [null]}}}
        {"id": "b", "vector": [1, 2], "metadata": {"text": "not the text", "op": "delete", "id": 1}}
        {"id": "c", "vector": [1, 2], "text": "", "metadata": {}}
        {"id": "d", "vector": [1, 2], "metadata": {"p": 1.10, "q": 0.12345678901234567890123}}
        {"id": "e", "vector": [1, 2], "metadata": {"metadata": {"payload": "{'a': 1}"}}}
        {"id": "f", "vector": [1, 2], "metadata": {"a.b": 1, "a": {"b": 2, ".": 3}, "$schema": "s"}}
        """;
    client.collection("first").bulk(new ByteArrayInputStream(lines.getBytes(UTF_8)), Refresh.NOW);
    List<String> expected = exported("first");
    assertThat(load("second", folder.resolve("first.jsonl").toString())).as("%s", err).isZero();
    assertThat(exported("second")).hasSize(6).isEqualTo(expected);
  }

  @Test
  void updatesAndDeletesDoWhatTheyDoInABulkRequest() throws IOException {
    String lines =
        """
        {"op": "delete", "id": "z"}
        {"id": "a", "vector": [1, 2], "text": "one", "metadata": {"n": 1, "m": 1}}
        {"id": "b", "vector": [3, 4], "text": "two", "metadata": {"n": 2}}
        {"op": "upsert", "id": "c", "vector": [5, 6]}
        {"op": "update", "id": "a", "text": null, "metadata": {"n": null, "k": 3}}
        {"op": "update", "id": "b", "vector": [7, 8]}
        {"op": "delete", "id": "c"}
        """;
    client.collection("sent").bulk(new ByteArrayInputStream(lines.getBytes(UTF_8)), Refresh.NOW);
    Path file = Files.writeString(folder.resolve("operations.jsonl"), lines);
    assertThat(load("loaded", file.toString(), "--batch-size", "2")).as("%s", err).isZero();
    assertThat(exported("loaded")).hasSize(2).isEqualTo(exported("sent"));

    Files.writeString(file, "{\"op\": \"delete\", \"id\": \"a\"}");
    assertThat(load("loaded", file.toString())).as("%s", err).isZero();
    assertThat(client.collection("loaded").count()).isEqualTo(1);
  }

  @Test
  void aLineWithAnotherOpNeverReplacesItsRecord() throws IOException {
    Path file = folder.resolve("ops.jsonl");
    Files.writeString(file, "{\"id\": \"a\", \"vector\": [1, 2], \"text\": \"kept\"}");
    assertThat(load("ops", file.toString())).isZero();
    Files.writeString(
        file,
        """
    {"op": "patch", "id": "a", "vector": [3, 4], "metadata": {"n": 1}}
    {"op": "update", "id": "a", "vector": [3, 4], "metadata": {"n": 1}, "note": "x"}
    """);

    assertThat(load("ops", file.toString(), "--refused", folder.resolve("ops-refused").toString()))
        .isEqualTo(1);
    assertThat(out.toString()).contains("Refused 2 rows");
    assertThat(client.collection("ops").get(List.of("a")).getFirst().text()).contains("kept");
  }

  @Test
  void rowNumbersDoNotReplaceAnotherFilesRecordsUnasked() throws IOException {
    String first = Files.writeString(folder.resolve("one.jsonl"), "[0.1, 2]\n[3, 4]").toString();
    String second = Files.writeString(folder.resolve("two.jsonl"), "[5, 6]").toString();
    assertThat(load("numbered", first)).isZero();
    assertThat(load("numbered", first)).as("%s", err).isZero();

    assertThat(load("numbered", second)).isEqualTo(1);
    assertThat(err.toString()).contains("--id-prefix", "--replace");
    CollectionClient numbered = client.collection("numbered");
    assertThat(numbered.get(List.of("0")).getFirst().vector().orElseThrow())
        .containsExactly(0.1f, 2);

    assertThat(load("numbered", second, "--id-prefix", "two-")).isZero();
    assertThat(load("numbered", second, "--replace")).isZero();
    assertThat(numbered.get(List.of("0")).getFirst().vector().orElseThrow()).containsExactly(5, 6);
    assertThat(numbered.count()).isEqualTo(3);
  }

  @Test
  void aNewCollectionTakesTheDistanceThatAnHdf5FileNames() {
    String file = SAMPLES + "vectors/ann-benchmarks.hdf5";
    assertThat(load("declared", file)).isZero();
    assertThat(client.collection("declared").info().metric()).isEqualTo(Metric.EUCLIDEAN);
    assertThat(load("overridden", file, "--metric", "dot")).isZero();
    assertThat(client.collection("overridden").info().metric()).isEqualTo(Metric.DOT);
  }

  @Test
  void resumingNoticesACollectionThatWasFilledAgain() throws IOException {
    String row =
        "{\"vector\": [0.1, -0.0], \"text\": \"t\", \"metadata\": {\"p\": [1.10, null, 7]}},";
    String cut = Files.writeString(folder.resolve("cut.json"), "[" + row.repeat(5)).toString();
    assertThat(load("again", cut, "--batch-size", "2")).isEqualTo(1);
    load("again", cut, "--resume");
    assertThat(err.toString()).contains("resuming after 5 rows").doesNotContain("anew");

    client.collection("again").drop();
    Path other = Files.writeString(folder.resolve("other.jsonl"), "[3, 4]\n".repeat(5));
    assertThat(load("again", other.toString())).isZero();
    load("again", cut, "--resume", "--replace");
    assertThat(err.toString()).contains("starting anew");
    assertThat(client.collection("again").get(List.of("0")).getFirst().text()).contains("t");
  }

  @Test
  void aNewCollectionGetsItsAnalyzerForGood() throws IOException {
    String file = Files.writeString(folder.resolve("one.jsonl"), "[1, 2]").toString();
    assertThat(load("words", file, "--analyzer", "german")).as("%s", err).isZero();
    assertThat(client.collection("words").info().analyzer()).isEqualTo("german");
    assertThat(load("words", file, "--analyzer", "english")).isEqualTo(1);
    assertThat(err.toString()).contains("the german analyzer, and these cannot change");
  }

  @Test
  void aDryRunShowsTheFirstRecordsAndStoresNothing() throws IOException {
    Path file = Files.writeString(folder.resolve("dry.csv"), "a,An oak,7,[1 2]\n".repeat(30));
    assertThat(load("dry", file.toString(), "--dry-run", "--columns", "id,text,n,vector")).isZero();
    assertThat(out.toString().lines())
        .hasSize(10)
        .containsOnly(
            "{\"id\":\"a\",\"vector\":[1.0,2.0],\"text\":\"An oak\",\"metadata\":{\"n\":7}}");
    assertThat(client.collection("dry").exists()).isFalse();
  }

  @Test
  void refusedRowsAreKeptAndFailTheCommand() throws IOException {
    Path rows =
        Files.writeString(
            folder.resolve("rows.jsonl"), "[1, 2]\n[1, NaN]\n" + "[0, 0]\n".repeat(150) + "[3, 4]");
    Path refused = folder.resolve("refused.jsonl");

    assertThat(load("some", rows.toString(), "--refused", refused.toString())).isEqualTo(1);
    assertThat(out.toString()).contains("Loaded 2 records", "Refused 151 rows", refused.toString());
    assertThat(err.toString()).contains("rows.jsonl, line 2: ", "rows.jsonl, line 3: ");
    assertThat(Files.readAllLines(refused)).hasSize(151).doesNotHaveDuplicates();
    assertThat(client.collection("some").get(List.of("0", "1", "2", "152")))
        .extracting(StoredRecord::id)
        .containsExactly("0", "152");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | no-such.npy              | no-such.npy: no such file
          2 | a.npy --recall 1         | --recall must be from 0.5 to 0.999
          2 | a.npy --bits 3           | --bits must be 1, 2 or 4
          2 | a.npy --format xlsx      | is not one of [npy
          2 | a.csv --encoding klingon | is not an encoding
          2 | a.csv --separator ;;     | cannot separate cells
          2 | - --resume               | use --skip
          """)
  void failureIsOneLineAndItsStatus(int status, String arguments, String cause) {
    assertThat(load("none", arguments.split(" "))).isEqualTo(status);
    assertThat(err.toString()).hasLineCount(1).contains(cause);
    assertThat(client.collection("none").exists()).isFalse();
  }

  @Test
  void progressIsABarOnATerminalAndPlainLinesElsewhere() {
    Duration left = Duration.ofSeconds(3725);
    try (StatusLine bar = new StatusLine(new PrintWriter(out), true);
        StatusLine log = new StatusLine(new PrintWriter(err), false)) {
      for (int seconds : List.of(1, 20, 21)) {
        var progress = new LoadProgress(50_000, 0, null, 0.25, Duration.ofSeconds(seconds), left);
        bar.show(progress);
        log.show(progress);
      }
    }
    String line = "25%  50,000 rows  2,500/s  1:02:05 left";
    assertThat(out.toString()).contains("[####------------] " + line).doesNotContain("\n");
    assertThat(err.toString().lines()).containsExactly(line);
  }
}
