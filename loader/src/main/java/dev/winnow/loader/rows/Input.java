package dev.winnow.loader.rows;

import com.github.luben.zstd.ZstdInputStream;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BoundedInputStream;

/** The bytes of a file, a pipe or standard input, with gzip or zstd compression undone. */
final class Input implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;
  private static final byte[] GZIP = {0x1f, (byte) 0x8b, 8};
  private static final byte[] ZSTD = {0x28, (byte) 0xb5, 0x2f, (byte) 0xfd};

  final Shard shard;

  private final List<Closeable> owned = new ArrayList<>();
  private final BoundedInputStream counter;
  private InputStream stream;
  private boolean isCompressed;

  Input(Shard shard) throws IOException {
    this.shard = shard;
    this.counter = own(BoundedInputStream.builder().setInputStream(shard.open()).get());
    this.stream = new BufferedInputStream(counter, BUFFER_BYTES);
  }

  /** Makes {@link #stream} give the content of a compressed file. Nothing may have been read. */
  void decompress() throws IOException {
    // An .fbin file starts with its row count, which can spell any magic number.
    if (name().endsWith("bin")) {
      return;
    }
    InputStream content;
    if (startsWith(GZIP)) {
      // The JDK's reader would take a member with a damaged header for the end of the file.
      content =
          GzipCompressorInputStream.builder()
              .setInputStream(stream)
              .setDecompressConcatenated(true)
              .get();
    } else if (startsWith(ZSTD)) {
      content = new ZstdInputStream(stream);
    } else {
      return;
    }
    stream = new BufferedInputStream(own(content), BUFFER_BYTES);
    isCompressed = true;
  }

  /** Closes {@code resource} with this input, before whatever was opened earlier. */
  <T extends Closeable> T own(T resource) {
    owned.addFirst(resource);
    return resource;
  }

  String name() {
    return shard.name();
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

  boolean startsWith(byte[] magic) throws IOException {
    return Arrays.equals(peek(magic.length), magic);
  }

  /**
   * Returns the content as a file that can be read in any order. A pipe or a compressed file is
   * first copied to a temporary file, which lasts until {@link #close}. Nothing may have been read.
   */
  Path seekable() throws IOException {
    if (!isCompressed && !shard.isPipe()) {
      return shard.path();
    }
    Path copy = Files.createTempFile("winnow-", ".input");
    copy.toFile().deleteOnExit();
    owned.addFirst(() -> Files.deleteIfExists(copy));
    // Files.copy would replace the file, which only its owner can read, with one that anyone can.
    try (OutputStream out = Files.newOutputStream(copy)) {
      stream.transferTo(out);
    }
    return copy;
  }

  double progress() {
    return shard.isPipe() ? Double.NaN : (double) counter.getCount() / Math.max(1, shard.bytes());
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(owned.toArray(Closeable[]::new));
  }
}
