package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import dev.winnow.server.StoredBackup;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.json.JsonMapper;

/** {@code winnow restore}. */
@Command(
    name = "restore",
    description = {
      "From a FILE, create a new collection in a running server, under the name that was saved unless -c gives another.",
      "From a URL, fill the data directory of a server that is not running, or add only the collection -c to it."
    })
final class RestoreCommand extends Subcommand {
  /** Enough for the first entry, which holds the collection's name and settings. */
  private static final int HEAD_BYTES = 64 << 10;

  @Mixin private ConnectionOptions server;

  @Parameters(
      paramLabel = "FILE|URL",
      description = "The tar that backup wrote, - for stdin, or the URL of serve --backup.")
  private String source;

  @Option(names = "--data", paramLabel = "DIR", description = "With a URL: the data directory.")
  private @Nullable Path data;

  @Option(
      names = "--at",
      paramLabel = "INSTANT",
      description =
          "With a URL: the state as of a time such as 2026-03-01T12:00:00Z. Default: the latest.")
  private @Nullable OffsetDateTime at;

  @Override
  boolean run() throws IOException {
    if (!source.contains("://")) {
      require(data == null && at == null, "--data and --at go with a URL, such as file:///path");
      restoreCollection(Path.of(source));
    } else if (data == null) {
      throw new ParameterException(command(), "name the directory to restore into with --data");
    } else {
      restoreDirectory(data);
    }
    return true;
  }

  private void restoreDirectory(Path directory) throws IOException {
    // Not WINNOW_COLLECTION, which would silently leave the other collections out.
    String collection =
        command().getParseResult().hasMatchedOption("-c") ? server.collection() : null;
    try {
      StoredBackup state =
          StoredBackup.restore(
              URI.create(source), directory, at == null ? null : at.toInstant(), collection);
      print(
          "Restored the state of %s into %s. Collections: %,d, of %s.",
          state.time(), directory, state.collections(), Units.bytes(state.bytes()));
    } catch (IllegalArgumentException e) {
      throw usageError(e);
    }
  }

  private void restoreCollection(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw new IOException(file + " is a directory; name the file that backup wrote");
    }
    try (InputStream archive =
            new BufferedInputStream(
                Destination.isStandardStream(file) ? System.in : Files.newInputStream(file));
        WinnowClient client = server.client()) {
      String name = server.hasCollection() ? server.collection() : savedName(file, archive);
      long count = client.collection(name).restore(archive).count();
      print("Restored %,d records into '%s'", count, name);
    }
  }

  /** Reads the name from the archive's first entry, and leaves the archive unread. */
  private String savedName(Path file, InputStream archive) throws IOException {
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
