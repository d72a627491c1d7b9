package dev.winnow.loader.rows;

import com.github.luben.zstd.ZstdInputStream;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/** The bytes of a file, a pipe or standard input, with gzip or zstd compression undone. */
final class Input implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;
  private static final byte[] GZIP = {0x1f, (byte) 0x8b, 8};
  private static final byte[] ZSTD = {0x28, (byte) 0xb5, 0x2f, (byte) 0xfd};

  private final Path path;
  private final long size;
  private final BoundedInputStream counter;
  private InputStream stream;
  private boolean isCompressed;
  private @Nullable Path spool;

  private Input(Path path, InputStream raw, long size) throws IOException {
    this.path = path;
    this.size = size;
    this.counter = BoundedInputStream.builder().setInputStream(raw).get();
    this.stream = new BufferedInputStream(counter, BUFFER_BYTES);
  }

  static boolean isStandardInput(Path path) {
    return path.toString().equals("-");
  }

  /** The size on disk, or -1 for a pipe. */
  static long sizeOf(Path path) throws IOException {
    return !isStandardInput(path) && Files.isRegularFile(path) ? Files.size(path) : -1;
  }

  static Input open(Path path) throws IOException {
    long size = sizeOf(path);
    InputStream raw = isStandardInput(path) ? System.in : new FileInputStream(path.toFile());
    Input input = new Input(path, raw, size);
    try {
      // An .fbin file starts with its row count, which can spell any magic number.
      if (!path.toString().endsWith("bin")) {
        input.decompress();
      }
      return input;
    } catch (IOException | RuntimeException e) {
      input.close();
      throw e;
    }
  }

  private void decompress() throws IOException {
    if (startsWith(GZIP)) {
      // The JDK's reader would take a member with a damaged header for the end of the file.
      stream =
          new BufferedInputStream(
              GzipCompressorInputStream.builder()
                  .setInputStream(stream)
                  .setDecompressConcatenated(true)
                  .get());
      isCompressed = true;
    } else if (startsWith(ZSTD)) {
      stream = new BufferedInputStream(new ZstdInputStream(stream), BUFFER_BYTES);
      isCompressed = true;
    }
  }

  /** What messages call the file at {@code path}. */
  static String nameOf(Path path) {
    return isStandardInput(path) ? "standard input" : path.toString();
  }

  String name() {
    return nameOf(path);
  }

  InputStream stream() {
    return stream;
  }

  /** Returns up to {@code count} of the next bytes and leaves them unread. */
  byte[] peek(int count) throws IOException {
    stream.mark(count);
    byte[] bytes = stream.readNBytes(count);
    stream.reset();
    return bytes;
  }

  /** As {@link #peek}, for bytes that the file must have. */
  byte[] peekHeader(int count) throws IOException {
    byte[] bytes = peek(count);
    if (bytes.length < count) {
      throw new BadFileException(name(), "the file is cut short inside its header");
    }
    return bytes;
  }

  boolean startsWith(byte[] magic) throws IOException {
    return Arrays.equals(peek(magic.length), magic);
  }

  /** The number of bytes that {@link #stream} holds in all, or -1 if only reading would tell. */
  long length() {
    return isCompressed ? -1 : size;
  }

  /**
   * Returns the content as a file that can be read in any order. A pipe or a compressed file is
   * first copied to a temporary file, which lasts until {@link #close}. Nothing may have been read.
   */
  Path seekable() throws IOException {
    if (length() >= 0) {
      return path;
    }
    Path copy = Files.createTempDirectory("winnow-").resolve("input");
    spool = copy;
    Files.copy(stream, copy, StandardCopyOption.REPLACE_EXISTING);
    return copy;
  }

  double progress() {
    return size < 0 ? Double.NaN : size == 0 ? 1 : (double) counter.getCount() / size;
  }

  @Override
  public void close() throws IOException {
    try {
      stream.close();
    } finally {
      if (spool != null) {
        Files.deleteIfExists(spool);
        Files.deleteIfExists(spool.getParent());
      }
    }
  }
}
