package dev.winnow.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.client.CollectionInfo;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.Write;
import dev.winnow.server.ServerOption;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code winnow restore} against a real server. */
final class RestoreCommandTest {
  @TempDir Path folder;
  private final StringWriter err = new StringWriter();

  private int winnow(String... arguments) {
    return Winnow.commandLine()
        .setOut(new PrintWriter(new StringWriter()))
        .setErr(new PrintWriter(err))
        .execute(arguments);
  }

  @Test
  void aContinuousBackupIsCheckedAndRestoredWithoutAServer() throws IOException {
    Path backup = folder.resolve("backup");
    String url = backup.toUri().toString();
    var options =
        ServerOptions.builder(folder.resolve("data"))
            .port(0)
            .set(ServerOption.BACKUP, backup.toUri())
            .set(ServerOption.BACKUP_WAIT, true);
    try (WinnowServer server = WinnowServer.start(options.build());
        WinnowClient client = WinnowClient.create(server.url().toString())) {
      client.collection("docs").bulk(List.of(Write.upsert("a", new float[] {1, 2})));
    }
    String data = "--data=" + folder.resolve("restored");
    assertThat(winnow("check", "--backup", url)).isZero();
    assertThat(winnow("restore", url)).isEqualTo(2);
    assertThat(winnow("restore", url, data, "--at", "2001-01-01T00:00:00+02:00")).isEqualTo(1);
    assertThat(err.toString()).contains("--data", "goes back to 2000-12-31T22:00:00Z");
    assertThat(winnow("restore", url, data, "-c", "docs")).as("%s", err).isZero();
    try (WinnowServer server =
            WinnowServer.start(
                ServerOptions.builder(folder.resolve("restored"))
                    .port(0)
                    .set(ServerOption.WARM_UP, Duration.ZERO)
                    .build());
        WinnowClient client = WinnowClient.create(server.url().toString())) {
      assertThat(client.collection("docs").count()).isEqualTo(1);
    }

    Files.writeString(backup.resolve("data/0000000000000001-0000000000000000.0"), "damaged");
    assertThat(winnow("check", "--backup", url)).isEqualTo(1);
  }

  @Test
  void aBackupComesBackUnderItsOwnNameOrNeedsOne() throws IOException {
    try (WinnowServer server =
            WinnowServer.start(ServerOptions.builder(folder.resolve("data")).port(0).build());
        WinnowClient client = WinnowClient.create(server.url().toString())) {
      String url = "--url=" + server.url();
      Path tar = folder.resolve("saved.tar");
      client.collection("docs").bulk(List.of(Write.upsert("a", new float[] {1, 2})));
      assertThat(winnow("backup", tar.toString(), "-c", "docs", url)).isZero();
      client.collection("docs").drop();

      assertThat(winnow("restore", tar.toString(), url)).as("%s", err).isZero();
      assertThat(winnow("restore", tar.toString(), "-c", "other", url)).isZero();
      assertThat(client.collections())
          .extracting(CollectionInfo::name)
          .containsExactlyInAnyOrder("docs", "other");

      String unnamed =
          Files.readString(tar, StandardCharsets.ISO_8859_1).replace("\"name\"", "\"none\"");
      Files.writeString(tar, unnamed, StandardCharsets.ISO_8859_1);
      assertThat(winnow("restore", tar.toString(), url)).isEqualTo(2);
      assertThat(err.toString()).contains("--collection");
    }
  }
}
