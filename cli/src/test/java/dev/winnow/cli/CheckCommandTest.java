package dev.winnow.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.Write;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code winnow check} against a real server. */
final class CheckCommandTest {
  @TempDir Path data;

  private record Run(int status, String out) {}

  private static Run check(WinnowServer server, String... arguments) {
    StringWriter out = new StringWriter();
    Stream<String> start = Stream.of("check", "--url", server.url().toString());
    int status =
        Winnow.commandLine()
            .setOut(new PrintWriter(out))
            .execute(Stream.concat(start, Stream.of(arguments)).toArray(String[]::new));
    return new Run(status, out.toString());
  }

  @Test
  void theStatusTellsOfDamageAndLossAndTheOutputNamesThem() throws IOException {
    try (WinnowServer server = WinnowServer.start(ServerOptions.builder(data).port(0).build());
        WinnowClient client = WinnowClient.create(server.url().toString())) {
      CollectionClient collection = client.collection(WinnowClient.DEFAULT_COLLECTION);
      collection.bulk(
          List.of(
              Write.upsert("kept", new float[] {1, 0}).text("wheat"),
              Write.upsert("spoiled", new float[] {0, 1}).text("chaff")));
      collection.compact();
      assertThat(check(server).status()).isZero();

      try (Stream<Path> files = Files.walk(data)) {
        Path texts = files.filter(file -> file.toString().endsWith(".wcd")).findAny().orElseThrow();
        String altered = Files.readString(texts, ISO_8859_1).replace("chaff", "chuff");
        Files.writeString(texts, altered, ISO_8859_1, StandardOpenOption.WRITE);
      }
      Run found = check(server);
      assertThat(found.status()).isEqualTo(1);
      assertThat(found.out())
          .contains(
              ".wcd: the file fails its checksum",
              "winnow check --repair -c default --url " + server.url());
      assertThat(client.metrics()).contains("winnow_collections_damaged 1");

      Run repaired = check(server, "--repair");
      assertThat(repaired.status()).isEqualTo(1);
      assertThat(repaired.out()).contains("Records lost: 1.", "lost: spoiled");
      assertThat(collection.count()).isEqualTo(1);
      assertThat(check(server).status()).isZero();
    }
  }
}
