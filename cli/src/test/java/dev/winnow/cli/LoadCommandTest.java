package dev.winnow.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.cli.output.ProgressBar;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.Metric;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.WinnowClient;
import dev.winnow.loader.LoadProgress;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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
    try (ProgressBar bar = new ProgressBar(new PrintWriter(out), true);
        ProgressBar log = new ProgressBar(new PrintWriter(err), false)) {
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
