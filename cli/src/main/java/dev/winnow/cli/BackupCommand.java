package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code winnow backup}. */
@Command(
    name = "backup",
    description = "Save a consistent archive of a collection while it serves.")
final class BackupCommand extends Subcommand {
  @Mixin private ConnectionOptions server;

  @Parameters(paramLabel = "FILE", description = "The tar to write, or - for stdout.")
  private Path file;

  @Override
  boolean run() throws IOException {
    try (WinnowClient client = server.client();
        InputStream snapshot = client.collection(server.collection()).snapshot()) {
      Destination.write(file, snapshot::transferTo);
    }
    if (Files.isRegularFile(file)) {
      String size = Units.bytes(Files.size(file));
      err().printf("Saved '%s' to %s (%s)%n", server.collection(), file, size);
    }
    return true;
  }
}
