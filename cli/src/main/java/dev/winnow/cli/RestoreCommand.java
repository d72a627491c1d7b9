package dev.winnow.cli;

import dev.winnow.client.CollectionInfo;
import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code winnow restore}. */
@Command(name = "restore", description = "Create a new collection from a backup.")
final class RestoreCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private ConnectionOptions server;

  @Parameters(paramLabel = "FILE", description = "The tar that backup wrote, or - for stdin.")
  private Path file;

  @Override
  public Integer call() throws IOException {
    if (Files.isDirectory(file)) {
      throw new IOException(file + " is a directory; name the file that backup wrote");
    }
    try (InputStream archive =
            Destination.isStandardStream(file) ? System.in : Files.newInputStream(file);
        WinnowClient client = server.client()) {
      CollectionInfo restored = client.collection(server.collection()).restore(archive);
      spec.commandLine()
          .getOut()
          .printf(
              Locale.ROOT,
              "Restored %,d records into '%s'%n",
              restored.count(),
              server.collection());
    }
    return ExitCode.OK;
  }
}
