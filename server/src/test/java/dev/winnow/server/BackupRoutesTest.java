package dev.winnow.server;

import static dev.winnow.server.TestServer.await;
import static dev.winnow.server.TestServer.record;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class BackupRoutesTest {
  @TempDir Path folder;

  @Test
  void eachServerTellsItsRoleAndOnlyThePrimaryTakesWrites() throws IOException {
    URI url = folder.resolve("backup").toUri();
    try (TestServer primary =
            start(
                "a",
                options ->
                    options
                        .set(ServerOption.BACKUP, url)
                        .set(ServerOption.BACKUP_WAIT, true)
                        .set(ServerOption.COMMIT_INTERVAL, Duration.ofMillis(100)));
        TestServer follower = start("b", options -> options.set(ServerOption.FOLLOW, url))) {
      primary.bulk("", record(1)).ok();
      assertThat(role(primary)).isEqualTo("primary");
      assertThat(primary.metric("winnow_backup_failures_total")).isZero();
      await("the record", () -> follower.post("/count", "{}").text().contains("\"count\":1"));
      assertThat(role(follower)).isEqualTo("follower");
      assertThat(follower.metric("winnow_backup_lag_seconds")).isNotNegative();
      assertThat(follower.get("/export").expect(200).text()).contains("r1");
      assertThat(follower.bulk("", record(2)).expect(409).text()).contains("\"read_only\"");

      try (TestServer next = start("c", options -> options.set(ServerOption.BACKUP, url))) {
        assertThat(next.count("")).isEqualTo(1);
        await("the end of its rule", () -> role(primary).equals("deposed"));
        assertThat(primary.bulk("", record(3)).expect(409).text()).contains("\"read_only\"");
      }
    }
  }

  @Test
  void aServerWithoutABackupReportsNoLag() throws IOException {
    try (TestServer plain = start("a", _ -> {})) {
      assertThat(role(plain)).isEqualTo("none");
      assertThat(plain.metric("winnow_backup_lag_seconds")).isNaN();
    }
  }

  @Test
  void optionsThatCannotWorkAreRefused() {
    URI url = folder.toUri();
    assertThatThrownBy(
            () ->
                start(
                    "a",
                    options -> options.set(ServerOption.BACKUP, url).set(ServerOption.FOLLOW, url)))
        .hasMessageContaining("not both");
    assertThatThrownBy(() -> start("a", options -> options.set(ServerOption.BACKUP_WAIT, true)))
        .hasMessageContaining("needs --backup");
    assertThatThrownBy(
            () -> start("a", options -> options.set(ServerOption.BACKUP_RETENTION, Duration.ZERO)))
        .hasMessageContaining("1h");
    assertThatThrownBy(
            () ->
                start(
                    "a",
                    options ->
                        options.set(ServerOption.BACKUP, URI.create("file://relative/path"))))
        .hasMessageContaining("file:///path");
    assertThatThrownBy(() -> start("a", options -> options.set(ServerOption.FOLLOW, url)))
        .hasMessageContaining("there is no backup");
  }

  private TestServer start(String data, Consumer<ServerOptions.Builder> settings)
      throws IOException {
    return TestServer.start(
        folder.resolve(data),
        options -> settings.accept(options.set(ServerOption.WARM_UP, Duration.ZERO)));
  }

  private static String role(TestServer server) {
    return server.get("/backup").ok().get("role").stringValue();
  }
}
