package dev.winnow.server;

import static dev.winnow.server.TestServer.KEY;
import static dev.winnow.server.TestServer.await;
import static dev.winnow.server.TestServer.bearer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyFilesTest {
  private static final String NEXT = "n".repeat(32);

  @TempDir Path data;
  @TempDir Path secrets;

  private Path write(String name, String text) throws IOException {
    return Files.writeString(secrets.resolve(name), text);
  }

  private static void awaitStatus(TestServer api, String key, int status) {
    await("the new keys", () -> api.get("/collections", bearer(key)).status() == status);
  }

  @Test
  void keysRotateWithoutARestartAndTheFirstSigns() throws IOException {
    Path file = write("api", KEY + "\n");
    try (var api = TestServer.start(data, options -> options.apiKeyFile(file))) {
      String[] old = api.token("{'collections':['*']}");
      write("api", NEXT + "\r\n\r\n" + KEY);
      awaitStatus(api, NEXT, 200);
      api.get("/collections", old).ok();
      String[] fresh = api.token("{'collections':['*']}");

      write("api", NEXT);
      awaitStatus(api, KEY, 401);
      api.get("/collections", old).problem(401);
      api.get("/collections", fresh).ok();
    }
  }

  @Test
  void aFileThatIsEmptiedOrLostLetsNobodyIn() throws IOException {
    Path file = write("api", KEY);
    try (var api = TestServer.start(data, options -> options.apiKeyFile(file))) {
      write("api", "");
      awaitStatus(api, KEY, 401);
      api.get("/collections").problem(401);
      write("api", KEY);
      api.get("/collections", bearer(KEY)).ok();
      Files.delete(file);
      awaitStatus(api, KEY, 401);
      api.get("/collections").problem(401);
    }
  }

  @Test
  void aReadKeyNeverWrites() throws IOException {
    Path writers = write("api", KEY);
    Path readers = write("read", "one\ntwo");
    try (var api = TestServer.start(data, o -> o.apiKeyFile(writers).readKeyFile(readers))) {
      write("api", NEXT + "\ntwo");
      awaitStatus(api, NEXT, 200);
      api.get("/collections", bearer("two")).ok();
      api.post("/refresh", "", bearer("two")).problem(403);
    }
    assertThatThrownBy(
            () -> TestServer.start(data, o -> o.apiKeyFile(writers).readKeyFile(readers)))
        .hasMessageContaining("could write");
  }

  @Test
  void anUnusableFileStopsTheStartWithoutShowingItsContent() throws IOException {
    assertThat(refusal(write("empty", " \n"))).contains("is empty");
    assertThat(refusal(write("spaced", "open sesame"))).contains("no key").doesNotContain("sesame");
    assertThat(refusal(secrets.resolve("missing"))).contains("cannot read");
    assertThat(refusal(Path.of(""))).contains("cannot read");
    assertThatThrownBy(() -> ServerOptions.builder(data).apiKey(KEY).apiKeyFile(secrets).build())
        .hasMessageContaining("not both");
  }

  private String refusal(Path file) {
    return assertThrows(IOException.class, () -> TestServer.start(data, o -> o.readKeyFile(file)))
        .getMessage();
  }
}
