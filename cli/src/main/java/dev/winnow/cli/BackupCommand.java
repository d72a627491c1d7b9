package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code winnow backup}. */
@Command(
    name = "backup",
    description = "Save a consistent archive of a collection while it serves.")
final class BackupCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private ConnectionOptions server;

  @Parameters(paramLabel = "FILE", description = "The tar to write, or - for stdout.")
  private Path file;

  @Override
  public Integer call() throws IOException {
    try (WinnowClient client = server.client();
        InputStream snapshot = client.collection(server.collection()).snapshot()) {
      Destination.write(file, snapshot::transferTo);
    }
    if (Files.isRegularFile(file)) {
      String size = Units.bytes(Files.size(file));
      spec.commandLine()
          .getErr()
          .printf("Saved '%s' to %s (%s)%n", server.collection(), file, size);
    }
    return ExitCode.OK;
  }
}
