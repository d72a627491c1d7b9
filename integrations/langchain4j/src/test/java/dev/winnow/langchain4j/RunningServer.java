package dev.winnow.langchain4j;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.TokenRequest;
import dev.winnow.client.WinnowClient;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A real server behind an API key, for the tests of one class. */
final class RunningServer implements BeforeAllCallback, AfterAllCallback {
  static final String KEY = "a-key-that-is-long-enough-to-sign-tokens";

  private Path data;
  private WinnowServer server;
  private WinnowClient client;
  private int collections;

  WinnowClient client() {
    return client;
  }

  /** A client with a new token, which the caller closes. */
  WinnowClient clientWith(TokenRequest request) {
    return WinnowClient.builder(server.url().toString())
        .apiKey(client.createToken(request).token())
        .build();
  }

  /** A collection that does not exist yet. */
  CollectionClient newCollection() {
    return client.collection("test-" + collections++);
  }

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    data = Files.createTempDirectory("winnow-test");
    server = WinnowServer.start(ServerOptions.builder(data).port(0).apiKey(KEY).build());
    client = WinnowClient.builder(server.url().toString()).apiKey(KEY).build();
    Awaitility.await().atMost(Duration.ofMinutes(2)).until(client::isReady);
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    client.close();
    server.close();
    try (Stream<Path> files = Files.walk(data)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
