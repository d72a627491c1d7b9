package dev.winnow.indexing.backup;

import dev.winnow.indexing.backup.BackupState.Fingerprint;
import dev.winnow.indexing.backup.BackupState.IndexFile;
import dev.winnow.indexing.backup.BackupState.Piece;
import dev.winnow.indexing.store.LogTail;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Gatherers;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.apache.commons.io.function.Uncheck;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.util.IOConsumer;
import org.apache.lucene.util.IOFunction;

/**
 * The bytes in a backup, verified on the way out and on the way in. A blob is an index file or a
 * pack of log pieces. Each part of it is an object of its own, so S3's limits on one upload never
 * apply. Its name is never used twice, so no server can overwrite another's.
 */
final class Blobs {
  static final String FOLDER = "data";
  static final int PART_BYTES = 8 << 20;

  private static final int PARALLEL_DOWNLOADS = 4;
  private static final Pattern PART = Pattern.compile("([0-9]{16}-[0-9]{16})\\.[0-9]+");

  private final ObjectStore store;

  Blobs(ObjectStore store) {
    this.store = store;
  }

  /** Names sort by the step in which their writer claimed the backup, and then by its count. */
  static String name(long claim, long serial) {
    return Journal.digits(claim) + "-" + Journal.digits(serial);
  }

  /** Sends an index file, which is read through a buffer of {@link DirectReads}. */
  void upload(IndexFile file, FileChannel channel, ByteBuffer buffer) throws IOException {
    Checksum checksum = new Checksum(file.is());
    for (long part = 0; part < parts(file); part++) {
      byte[] bytes = new byte[partLength(file, part)];
      for (int done = 0; done < bytes.length; ) {
        int wanted = Math.min(buffer.capacity(), bytes.length - done);
        fill(buffer.clear(), wanted, channel, part * PART_BYTES + done);
        buffer.get(0, bytes, done, wanted);
        done += wanted;
      }
      checksum.add(bytes);
      store.put(key(file.blob(), part), bytes);
    }
    checksum.verify(file.is().name());
  }

  void download(IndexFile file, IOConsumer<byte[]> sink) throws IOException {
    Checksum checksum = new Checksum(file.is());
    inOrder(
        LongStream.range(0, parts(file)).boxed(),
        part -> get(key(file.blob(), part)),
        bytes -> {
          checksum.add(bytes);
          sink.accept(bytes);
        });
    checksum.verify(file.is().name() + " in " + store + " " + key(file.blob(), 0));
  }

  /** Passes on the bytes of these pieces, in order. */
  void download(List<Piece> pieces, IOConsumer<ByteBuffer> sink) throws IOException {
    inOrder(pieces.stream(), this::download, sink);
  }

  /** Runs several downloads at a time, and the sink on this thread. */
  private static <T, R> void inOrder(Stream<T> items, IOFunction<T, R> download, IOConsumer<R> sink)
      throws IOException {
    try {
      items
          .gather(
              Gatherers.mapConcurrent(
                  PARALLEL_DOWNLOADS, item -> Uncheck.apply(download::apply, item)))
          .forEachOrdered(result -> Uncheck.accept(sink::accept, result));
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private ByteBuffer download(Piece piece) throws IOException {
    byte[] pack = get(key(piece.blob(), 0));
    if (pack.length < piece.offset() + piece.length()
        || checksum(pack, piece.offset(), piece.length()) != piece.checksum()) {
      throw new CorruptIndexException(
          "a piece of the log fails its checksum", store + " " + key(piece.blob(), 0));
    }
    return ByteBuffer.wrap(pack, piece.offset(), piece.length());
  }

  void deleteBefore(String blob, Set<String> except) throws IOException {
    for (String name : store.list(FOLDER, "", blob)) {
      Matcher part = PART.matcher(name);
      if (part.matches() && !except.contains(part.group(1))) {
        store.delete(FOLDER + "/" + name);
      }
    }
  }

  /** Gathers the new bytes of many logs into few objects. For one thread. */
  final class Packer {
    private final Supplier<String> names;
    private final ByteArrayOutputStream pack = new ByteArrayOutputStream();
    private String blob = "";

    Packer(Supplier<String> names) {
      this.names = names;
    }

    /** The pieces are in the store only after {@link #flush}. */
    List<Piece> add(LogTail.Span span) throws IOException {
      List<Piece> pieces = new ArrayList<>();
      for (long at = span.from(); at < span.to(); ) {
        if (pack.size() == PART_BYTES) {
          flush();
        }
        byte[] bytes = new byte[(int) Math.min(span.to() - at, PART_BYTES - pack.size())];
        fill(ByteBuffer.wrap(bytes), bytes.length, span.file(), at);
        if (pack.size() == 0) {
          blob = names.get();
        }
        pieces.add(
            new Piece(
                span.generation(),
                at,
                bytes.length,
                blob,
                pack.size(),
                checksum(bytes, 0, bytes.length),
                System.currentTimeMillis()));
        pack.writeBytes(bytes);
        at += bytes.length;
      }
      return pieces;
    }

    void flush() throws IOException {
      if (pack.size() > 0) {
        store.put(key(blob, 0), pack.toByteArray());
        pack.reset();
      }
    }
  }

  private byte[] get(String key) throws IOException {
    byte[] bytes = store.get(key);
    if (bytes == null) {
      throw new CorruptIndexException("an object is missing", store + " " + key);
    }
    return bytes;
  }

  private static void fill(ByteBuffer buffer, int wanted, FileChannel file, long position)
      throws IOException {
    while (buffer.position() < wanted) {
      if (file.read(buffer, position + buffer.position()) < 0) {
        throw new EOFException("a file has shrunk");
      }
    }
  }

  private static long checksum(byte[] bytes, int offset, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, offset, length);
    return crc.getValue();
  }

  private static String key(String blob, long part) {
    return FOLDER + "/" + blob + "." + part;
  }

  private static long parts(IndexFile file) {
    return Math.ceilDiv(file.is().length(), PART_BYTES);
  }

  private static int partLength(IndexFile file, long part) {
    return (int) Math.min(PART_BYTES, file.is().length() - part * PART_BYTES);
  }

  /** A Lucene file ends with the CRC-32 of all that comes before, as a big-endian long. */
  private static final class Checksum {
    private final Fingerprint expected;
    private final CRC32 crc = new CRC32();
    private long length;
    private long stored;

    Checksum(Fingerprint expected) {
      this.expected = expected;
    }

    void add(byte[] bytes) {
      int content = Math.clamp(expected.length() - Long.BYTES - length, 0, bytes.length);
      crc.update(bytes, 0, content);
      for (int i = content; i < bytes.length; i++) {
        stored = (stored << Byte.SIZE) | Byte.toUnsignedLong(bytes[i]);
      }
      length += bytes.length;
    }

    void verify(String source) throws CorruptIndexException {
      if (length != expected.length()
          || crc.getValue() != expected.checksum()
          || stored != expected.checksum()) {
        throw new CorruptIndexException("a file fails its checksum", source);
      }
    }
  }
}
