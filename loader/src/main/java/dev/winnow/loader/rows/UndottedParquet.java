package dev.winnow.loader.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hardwood.InputFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * Shows Hardwood a Parquet file whose column names have a stand-in for each point.
 *
 * <p>Hardwood takes {@code a.b} for a path and cannot select a column of that name, which is what
 * pandas' {@code json_normalize} writes. The stand-in is one byte too, so no offset moves.
 */
final class UndottedParquet implements InputFile {
  private static final char STAND_IN = '\u0001';
  private static final int TRAILER_BYTES = 8;

  private final InputFile file;
  private final List<String> names;
  private long footerStart = Long.MAX_VALUE;
  private byte[] footer = {};

  UndottedParquet(InputFile file, List<String> names) {
    this.file = file;
    this.names = names;
  }

  /** The name that the file's writer gave a column. */
  static String original(String name) {
    return name.replace(STAND_IN, '.');
  }

  @Override
  public void open() throws IOException {
    file.open();
    long end = file.length() - TRAILER_BYTES;
    int length = file.readRange(end, Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN).getInt();
    String bytes = ISO_8859_1.decode(file.readRange(end - length, length)).toString();
    for (String name : names) {
      // With the last byte of the length that Thrift puts first, so that only a name matches.
      byte[] utf8 = name.getBytes(UTF_8);
      char prefix = (char) (utf8.length < 128 ? utf8.length : utf8.length >> 7);
      String spelled = new String(utf8, ISO_8859_1);
      bytes = bytes.replace(prefix + spelled, prefix + spelled.replace('.', STAND_IN));
    }
    footer = bytes.getBytes(ISO_8859_1);
    footerStart = end - length;
  }

  @Override
  public ByteBuffer readRange(long offset, int length) throws IOException {
    ByteBuffer range = file.readRange(offset, length);
    long from = Math.max(offset, footerStart);
    long to = Math.min(offset + length, footerStart + footer.length);
    if (from >= to) {
      return range;
    }
    return ByteBuffer.allocate(length)
        .put(range)
        .put((int) (from - offset), footer, (int) (from - footerStart), (int) (to - from))
        .flip();
  }

  @Override
  public long length() throws IOException {
    return file.length();
  }

  @Override
  public String name() {
    return file.name();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
