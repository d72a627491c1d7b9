package dev.winnow.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.cli.GeneratedVectors;
import dev.winnow.cli.process.Child;
import dev.winnow.cli.process.Child.Outcome;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.Refresh;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.Write;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The client commands, each in its own process, against one server. */
@Tag("slow")
final class CommandsIT {
  private static final int COUNT = 500;
  private static final JsonMapper JSON = new JsonMapper();
  private static final GeneratedVectors VECTORS = new GeneratedVectors(32);

  @TempDir static Path data;
  private static ServerProcess server;
  @TempDir Path files;

  @BeforeAll
  static void serve() throws Exception {
    server = ServerProcess.start(data, "256m");
    server.collection().bulk(IntStream.range(0, COUNT).mapToObj(CommandsIT::record).toList());
  }

  @AfterAll
  static void stop() throws IOException {
    server.close();
  }

  private static Write record(int row) {
    return Write.upsert("文書/\"" + row, VECTORS.row(row))
        .text("line one\nline " + row)
        .metadata(Map.of("big", Long.MAX_VALUE - row, "tags", List.of("a", "b")));
  }

  @Test
  void backupRestoresToTheSameRecordsButNeverOverACollection() throws Exception {
    Path tar = files.resolve("my backup.tar");
    assertThat(run("backup", tar).output()).isEmpty();
    assertThat(run("restore", tar, "-c", "restored").output()).contains(COUNT + " records");
    assertThat(records("restored")).hasSize(COUNT).isEqualTo(records("default"));

    assertFailure(run("restore", tar, "-c", "restored"), "409");
  }

  @Test
  void backupPipesIntoRestore() throws Exception {
    String pipe = "set -o pipefail; \"$0\" backup - --url $1 | \"$0\" restore - --url $1 -c piped";
    Child.run(Child.command("bash", "-c", pipe, Child.launcher(), server.url())).output();
    assertThat(records("piped")).isEqualTo(records("default"));
  }

  @Test
  void truncatedBackupRestoresNothing() throws Exception {
    try (InputStream snapshot = server.collection().snapshot()) {
      byte[] whole = snapshot.readAllBytes();
      Path cut = Files.write(files.resolve("cut.tar"), Arrays.copyOf(whole, whole.length / 2));
      assertFailure(run("restore", cut, "-c", "cut"), "400");
    }
    assertThat(server.client().collection("cut").exists()).isFalse();
  }

  @Test
  void exportLoadsBackToTheSameRecords() throws Exception {
    Path export = files.resolve("export.ndjson");
    run("export", export).output();
    try (InputStream lines = Files.newInputStream(export)) {
      server.client().collection("reloaded").bulk(lines, Refresh.NOW);
    }
    assertThat(records("reloaded")).hasSize(COUNT).isEqualTo(records("default"));
  }

  @Test
  void openSearchExportHasAnActionAndADocumentForEachRecord() throws Exception {
    List<JsonNode> lines =
        run("export", "--format", "opensearch", "--index", "docs")
            .output()
            .lines()
            .map(JSON::readTree)
            .toList();

    assertThat(lines).hasSize(2 * COUNT);
    for (int i = 0; i < lines.size(); i += 2) {
      assertThat(lines.get(i).at("/index/_index").asString()).isEqualTo("docs");
      int row = Integer.parseInt(lines.get(i).at("/index/_id").asString().replace("文書/\"", ""));
      JsonNode document = lines.get(i + 1);
      assertThat(JSON.treeToValue(document.get("vector"), float[].class))
          .isEqualTo(VECTORS.row(row));
      assertThat(document.at("/metadata/big").asLong()).isEqualTo(Long.MAX_VALUE - row);
    }
  }

  @Test
  void tuneMarksTheSettingThatItApplied() throws Exception {
    Path json = files.resolve("tune.json");
    String table = run("tune", "--target", 0.9, "--k", 5, "--apply", "--json", json).output();

    JsonNode result = JSON.readTree(json);
    assertThat(result.at("/best/recall").asDouble()).isGreaterThanOrEqualTo(0.9);
    assertThat(table)
        .contains("Recall@5", "now the collection's recall")
        .containsPattern(
            String.format(
                Locale.ROOT,
                "(?m)^\\* +%.2f +%.3f +\\S+ +%d ",
                result.at("/best/margin").asDouble(),
                result.at("/best/gap").asDouble(),
                result.at("/best/ef").asInt()));
  }

  @Test
  void missingCollectionIsOneLineAndNoFile() throws Exception {
    assertFailure(run("backup", files.resolve("none.tar"), "-c", "absent"), "absent");
    assertThat(files).isEmptyDirectory();
  }

  private static Outcome run(Object... arguments) throws Exception {
    return Child.run(server.winnow(arguments));
  }

  private static void assertFailure(Outcome outcome, String cause) {
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).hasLineCount(1).contains(cause);
  }

  private static Set<StoredRecord> records(String collection) {
    try (Stream<StoredRecord> records = server.client().collection(collection).records()) {
      return records.collect(Collectors.toSet());
    }
  }
}
