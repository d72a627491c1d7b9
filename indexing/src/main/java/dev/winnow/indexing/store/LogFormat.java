package dev.winnow.indexing.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFormatTooNewException;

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
 */
public final class LogFormat {
  static final int HEADER_BYTES = 32;
  static final int FRAME_OVERHEAD = 8;

  /** Above any record that passes the size limit, and small enough to allocate on a bad length. */
  static final int MAX_ENTRY_BYTES = 4 << 20;

  private static final int MAGIC = 'W' | 'N' << 8 | 'L' << 16 | 'G' << 24;

  /** Version 2 added the entries that begin and end a transaction, and 3 token vectors. */
  private static final int VERSION = 3;

  private static final int OLDEST_VERSION = 1;
  private static final int CHECKED_HEADER_BYTES = HEADER_BYTES - Integer.BYTES;

  private LogFormat() {}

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

  /** Covers the frame's place too, so that a repeated, moved or stale frame does not pass. */
  static int frameChecksum(long generation, long position, byte[] entry) {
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
