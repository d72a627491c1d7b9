package dev.winnow.cli;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Where a download goes: a file, or stdout for {@code -}. A file appears only once it is whole and
 * on disk, so a failed backup never replaces a good one.
 */
final class Destination {
  private static final int BUFFER_BYTES = 1 << 16;

  private Destination() {}

  static boolean isStandardStream(@Nullable Path file) {
    return file != null && file.toString().equals("-");
  }

  /** Writes a report, if a file was named for it. */
  static void save(@Nullable Path file, Supplier<String> report) throws IOException {
    if (file != null) {
      write(file, out -> out.write(report.get().getBytes(StandardCharsets.UTF_8)));
    }
  }

  /** Writes to {@code file} what {@code content} writes to a stream, which it must leave open. */
  static void write(Path file, IOConsumer<OutputStream> content) throws IOException {
    if (isStandardStream(file) || file.equals(Path.of("/dev/stdout"))) {
      // System.out would swallow a full disk or a closed pipe.
      copy(content, new FileOutputStream(FileDescriptor.out));
    } else if (Files.isDirectory(file)) {
      throw new IOException(file + " is a directory; name a file in it");
    } else if (!Files.exists(file)) {
      replace(file.toAbsolutePath(), content);
    } else if (Files.isRegularFile(file)) {
      replace(file.toRealPath(), content);
    } else {
      try (OutputStream pipe = Files.newOutputStream(file)) {
        copy(content, pipe);
      }
    }
  }

  private static void replace(Path file, IOConsumer<OutputStream> content) throws IOException {
    Path directory = Objects.requireNonNull(file.getParent());
    if (!Files.isDirectory(directory)) {
      throw new NoSuchFileException(directory.toString());
    } else if (!Files.isWritable(directory)) {
      throw new AccessDeniedException(directory.toString());
    }
    Path partial = Files.createTempFile(directory, ".winnow-", ".partial");
    partial.toFile().deleteOnExit();
    try {
      try (FileChannel channel = FileChannel.open(partial, StandardOpenOption.WRITE)) {
        copy(content, Channels.newOutputStream(channel));
        channel.force(true);
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      try (FileChannel names = FileChannel.open(directory)) {
        names.force(true);
      }
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private static void copy(IOConsumer<OutputStream> content, OutputStream out) throws IOException {
    OutputStream buffered = new BufferedOutputStream(out, BUFFER_BYTES);
    content.accept(buffered);
    buffered.flush();
  }
}
