package dev.winnow.indexing.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.lucene.util.IOUtils;

/**
 * Reads past the page cache. That leaves the pages which searches need where they are, and it gets
 * the disk's copy, which a cached one would hide.
 */
public final class DirectReads {
  /** A search's read may queue behind one of these, so they are small. */
  public static final int READ_BYTES = 128 << 10;

  private DirectReads() {}

  /** A buffer that is aligned to the file system's blocks, as direct reads need. */
  public static ByteBuffer buffer() {
    return ByteBuffer.allocateDirect(2 * READ_BYTES).alignedSlice(READ_BYTES).slice(0, READ_BYTES);
  }

  /**
   * Some file systems have no direct reads, and some have blocks larger than the buffer, which
   * fails every read. A first read tells, and those are then read through the cache.
   */
  public static FileChannel open(Path file, ByteBuffer buffer) throws IOException {
    FileChannel channel = null;
    try {
      // By reflection, because the compiler's warning about naming this class cannot be suppressed.
      Object direct =
          Class.forName("com.sun.nio.file.ExtendedOpenOption").getField("DIRECT").get(null);
      channel = FileChannel.open(file, StandardOpenOption.READ, (OpenOption) direct);
      channel.read(buffer.clear(), 0);
      return channel;
    } catch (IOException | ReflectiveOperationException | UnsupportedOperationException e) {
      IOUtils.closeWhileHandlingException(channel);
      return FileChannel.open(file);
    }
  }
}
