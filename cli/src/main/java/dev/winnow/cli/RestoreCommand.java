package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.json.JsonMapper;

/** {@code winnow restore}. */
@Command(
    name = "restore",
    description =
        "Create a new collection from a backup, under the name that was saved unless -c gives another.")
final class RestoreCommand extends Subcommand {
  /** Enough for the first entry, which holds the collection's name and settings. */
  private static final int HEAD_BYTES = 64 << 10;

  @Mixin private ConnectionOptions server;

  @Parameters(paramLabel = "FILE", description = "The tar that backup wrote, or - for stdin.")
  private Path file;

  @Override
  boolean run() throws IOException {
    if (Files.isDirectory(file)) {
      throw new IOException(file + " is a directory; name the file that backup wrote");
    }
    try (InputStream archive =
            new BufferedInputStream(
                Destination.isStandardStream(file) ? System.in : Files.newInputStream(file));
        WinnowClient client = server.client()) {
      String name = server.hasCollection() ? server.collection() : savedName(archive);
      long count = client.collection(name).restore(archive).count();
      print("Restored %,d records into '%s'", count, name);
    }
    return true;
  }

  /** Reads the name from the archive's first entry, and leaves the archive unread. */
  private String savedName(InputStream archive) throws IOException {
    archive.mark(HEAD_BYTES);
    byte[] head = archive.readNBytes(HEAD_BYTES);
    archive.reset();
    try (var tar = new TarArchiveInputStream(new ByteArrayInputStream(head))) {
      tar.getNextEntry();
      String name = JsonMapper.shared().readTree(tar).path("name").asString("");
      return new ConnectionOptions.CollectionName().convert(name);
    } catch (IOException | RuntimeException e) {
      throw new ParameterException(
          command(),
          file + " does not say which collection it holds; name one with --collection",
          e);
    }
  }
}
