package dev.winnow.indexing.store;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.lucene.util.Constants;

/** File operations whose result survives a power cut once they return. */
public final class DurableFiles {
  private DurableFiles() {}

  /** Gives a file this content. A crash leaves the old content or the new, never a mix. */
  public static void replace(Path file, ByteBuffer content) throws IOException {
    Path draft = file.resolveSibling(file.getFileName() + ".tmp");
    try (FileChannel channel = FileChannel.open(draft, CREATE, TRUNCATE_EXISTING, WRITE)) {
      write(channel, content, 0);
      channel.force(true);
    }
    rename(draft, file);
  }

  public static void rename(Path from, Path to) throws IOException {
    Files.move(from, to, ATOMIC_MOVE);
    syncDirectory(parentOf(to));
  }

  public static void createDirectories(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      createDirectories(parentOf(directory));
      Files.createDirectory(directory);
      syncDirectory(parentOf(directory));
    }
  }

  /** Unlike Lucene's, this reports failure: the log is deleted on the strength of it. */
  public static void syncDirectory(Path directory) throws IOException {
    if (Constants.WINDOWS) {
      return; // Windows cannot open a directory.
    }
    try (FileChannel channel = FileChannel.open(directory, READ)) {
      channel.force(true);
    }
  }

  public static void write(FileChannel channel, ByteBuffer bytes, long position)
      throws IOException {
    for (long next = position; bytes.hasRemaining(); ) {
      next += channel.write(bytes, next);
    }
  }

  public static List<Path> list(Path directory) throws IOException {
    List<Path> entries = new ArrayList<>();
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory)) {
      stream.forEach(entries::add);
    }
    return entries;
  }

  private static Path parentOf(Path path) {
    return Objects.requireNonNull(path.toAbsolutePath().getParent());
  }
}
