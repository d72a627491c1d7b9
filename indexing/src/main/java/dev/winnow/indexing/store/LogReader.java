package dev.winnow.indexing.store;

import static dev.winnow.indexing.store.LogFormat.FRAME_OVERHEAD;
import static dev.winnow.indexing.store.LogFormat.HEADER_BYTES;

import dev.winnow.indexing.store.LogFormat.Header;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Reads the frames of one log file in order. It never writes. For one thread. */
final class LogReader implements Closeable {
  private final Path file;
  private final long generation;
  private final InputStream in;
  private long position;

  LogReader(Path file, long generation, long position, int bufferBytes) throws IOException {
    this.file = file;
    this.generation = generation;
    this.position = position;
    FileChannel channel = FileChannel.open(file);
    try {
      in =
          new BufferedInputStream(Channels.newInputStream(channel.position(position)), bufferBytes);
    } catch (IOException e) {
      IOUtils.closeWhileHandlingException(channel);
      throw e;
    }
  }

  static Header header(Path file, long generation) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      Header header = Header.decode(in.readNBytes(HEADER_BYTES), file);
      if (header.generation() != generation) {
        throw new CorruptIndexException(
            "the log file belongs to generation " + header.generation(), file.toString());
      }
      return header;
    }
  }

  /** Where the next frame starts. */
  long position() {
    return position;
  }

  /** The next entry, which is known to have been written. */
  LogEntry next() throws IOException {
    LogEntry entry = tryNext();
    if (entry == null) {
      throw new CorruptIndexException(
          "the log is damaged at byte " + position + ", within acknowledged writes",
          file.toString());
    }
    return entry;
  }

  /** The next entry, or null where no intact one follows. Do not call again after a null. */
  @Nullable LogEntry tryNext() throws IOException {
    ByteBuffer prefix = LogFormat.wrap(in.readNBytes(FRAME_OVERHEAD));
    if (prefix.remaining() < FRAME_OVERHEAD) {
      return null;
    }
    int length = prefix.getInt();
    if (length < 1 || length > LogFormat.MAX_ENTRY_BYTES) {
      return null;
    }
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length
        || prefix.getInt() != LogFormat.frameChecksum(generation, position, bytes)) {
      return null;
    }
    LogEntry entry = LogEntry.decode(bytes);
    if (entry != null) {
      position += FRAME_OVERHEAD + length;
    }
    return entry;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
