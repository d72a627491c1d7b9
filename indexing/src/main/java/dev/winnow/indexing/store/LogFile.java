package dev.winnow.indexing.store;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFormatTooNewException;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one log file: a header, then one frame for each entry. All little-endian.
 *
 * <pre>
 * header: "WNLG" | version:4 | generation:8 | syncedLength:8 | sealed:4 | crc32c:4
 * frame:  length:4 | crc32c(generation, position, entry):4 | entry
 * </pre>
 *
 * <p>A checksum alone cannot tell a write that a crash cut short from a good one that rotted later.
 * So after every sync the header is rewritten with the length that is now on disk. That rewrite
 * needs no sync of its own: it may lag, but it never runs ahead. A bad frame before that length is
 * damage; a bad frame at or after it is a torn tail. Later versions must keep the header's size and
 * the place of its checksum, so that this one can tell them from damage.
 *
 * <p>An instance reads the frames of one file, for one thread. It never writes.
 */
public final class LogFile implements Closeable {
  static final int HEADER_BYTES = 32;
  static final int FRAME_OVERHEAD = 8;

  /** Above any record that passes the size limit, and small enough to allocate on a bad length. */
  static final int MAX_ENTRY_BYTES = 4 << 20;

  private static final int MAGIC = 'W' | 'N' << 8 | 'L' << 16 | 'G' << 24;

  /** Version 2 added the entries that begin and end a transaction, and 3 token vectors. */
  private static final int VERSION = 3;

  private static final int OLDEST_VERSION = 1;
  private static final int CHECKED_HEADER_BYTES = HEADER_BYTES - Integer.BYTES;

  private final Path file;
  private final long generation;
  private final FileChannel channel;

  /** The file's bytes from {@link #windowStart}. It grows to hold the longest frame. */
  private ByteBuffer window;

  private long windowStart;

  LogFile(Path file, long generation, int bufferBytes) throws IOException {
    this.file = file;
    this.generation = generation;
    window = allocate(bufferBytes).limit(0);
    channel = FileChannel.open(file);
  }

  /** An intact entry, and the position after it. */
  record Frame(LogEntry entry, long end) {}

  /**
   * The start of a log file.
   *
   * @param sealed whether the log goes on in the next generation, so that its loss is noticed
   */
  record Header(long generation, long syncedLength, boolean sealed) {
    ByteBuffer encode() {
      byte[] bytes = new byte[HEADER_BYTES];
      ByteBuffer out = wrap(bytes).putInt(MAGIC).putInt(VERSION);
      out.putLong(generation).putLong(syncedLength).putInt(sealed ? 1 : 0);
      return out.putInt(checksum(bytes)).flip();
    }

    static Header decode(byte[] bytes, Path file) throws IOException {
      ByteBuffer in = wrap(bytes);
      if (bytes.length != HEADER_BYTES
          || in.getInt() != MAGIC
          || in.getInt(CHECKED_HEADER_BYTES) != checksum(bytes)) {
        throw new CorruptIndexException("the log's header is damaged", file.toString());
      }
      int version = in.getInt();
      if (version < OLDEST_VERSION || version > VERSION) {
        throw new IndexFormatTooNewException(file.toString(), version, OLDEST_VERSION, VERSION);
      }
      return new Header(in.getLong(), in.getLong(), in.getInt() != 0);
    }

    private static int checksum(byte[] header) {
      CRC32C crc = new CRC32C();
      crc.update(header, 0, CHECKED_HEADER_BYTES);
      return (int) crc.getValue();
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

  /** The frame at this position, which is known to have been written. */
  Frame read(long position) throws IOException {
    Frame frame = tryRead(position);
    if (frame == null) {
      throw new CorruptIndexException(
          "the log is damaged at byte " + position + ", within acknowledged writes",
          file.toString());
    }
    return frame;
  }

  /** The frame at this position, or null if no intact one starts there. */
  @Nullable Frame tryRead(long position) throws IOException {
    int length = claimedLength(position);
    if (length == 0) {
      return null;
    }
    int at = (int) (position - windowStart);
    ByteBuffer bytes = window.slice(at + FRAME_OVERHEAD, length).order(ByteOrder.LITTLE_ENDIAN);
    boolean intact =
        window.getInt(at + Integer.BYTES) == frameChecksum(generation, position, bytes);
    LogEntry entry = intact ? LogEntry.decode(bytes.rewind()) : null;
    return entry == null ? null : new Frame(entry, position + FRAME_OVERHEAD + length);
  }

  /** The length of the entry that a frame here claims, or 0 if no such frame fits in the file. */
  int claimedLength(long position) throws IOException {
    int length = load(position, FRAME_OVERHEAD) ? window.getInt((int) (position - windowStart)) : 0;
    return length > 0 && length <= MAX_ENTRY_BYTES && load(position, FRAME_OVERHEAD + length)
        ? length
        : 0;
  }

  /** Brings these bytes into the window, and returns whether the file has them all. */
  private boolean load(long position, int length) throws IOException {
    long offset = position - windowStart;
    if (offset >= 0 && offset + length <= window.limit()) {
      return true;
    }
    window.position(offset >= 0 && offset < window.limit() ? (int) offset : window.limit());
    window = length > window.capacity() ? allocate(length).put(window) : window.compact();
    windowStart = position;
    while (window.position() < length && channel.read(window, position + window.position()) >= 0) {}
    return window.flip().limit() >= length;
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  /** Covers the frame's place too, so that a repeated, moved or stale frame does not pass. */
  static int frameChecksum(long generation, long position, ByteBuffer entry) {
    CRC32C crc = new CRC32C();
    crc.update(allocate(2 * Long.BYTES).putLong(generation).putLong(position).flip());
    crc.update(entry);
    return (int) crc.getValue();
  }

  static ByteBuffer allocate(int size) {
    return wrap(new byte[size]);
  }

  public static ByteBuffer wrap(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
