package dev.winnow.cli;

import dev.winnow.server.ServerOption;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A loopback server on a temporary directory, which closing removes. Thread-safe: a shutdown hook
 * may close it at any point, even while it starts.
 */
final class DemoServer implements Closeable {
  private @Nullable Path directory;
  private @Nullable WinnowServer server;

  synchronized URI start(int port) throws IOException {
    directory = Files.createTempDirectory("winnow-demo-");
    // The exact searches that recall is measured against would fill the slow-query log.
    server =
        WinnowServer.start(
            ServerOptions.builder(directory)
                .port(port)
                .set(ServerOption.SLOW_QUERY, Duration.ofMinutes(1))
                .build());
    return server.url();
  }

  @Override
  public synchronized void close() throws IOException {
    try {
      if (server != null) {
        server.close();
      }
    } finally {
      if (directory != null) {
        try (Stream<Path> files = Files.walk(directory)) {
          for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
            Files.delete(file);
          }
        }
      }
    }
  }
}
