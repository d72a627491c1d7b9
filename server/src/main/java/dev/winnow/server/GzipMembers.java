package dev.winnow.server;

import dev.winnow.server.json.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/**
 * Decompresses one or more gzip members (RFC 1952), handing out bytes as soon as there are any.
 *
 * <p>{@link java.util.zip.GZIPInputStream} takes any failure after the first member for the end of
 * the stream, so a body cut there would lose its records and still get a 200. Commons Compress's
 * reader waits until its buffer is full, which delays lines that trickle in and loses those just
 * before a cut. Here every fault is a {@link Problem}.
 *
 * <p>Closing frees the inflater and leaves the source open.
 */
final class GzipMembers extends ChunkedInput {
  private static final int HAS_HEADER_CRC = 2;
  private static final int HAS_EXTRA = 4;
  private static final int HAS_NAME = 8;
  private static final int HAS_COMMENT = 16;
  private static final int MAX_HEADER_TEXT_BYTES = 1 << 16;

  private final InputStream source;
  private final Inflater inflater = new Inflater(true);
  private final CRC32 checksum = new CRC32();
  private final byte[] buffer = new byte[32 << 10];
  private int position;
  private int limit;
  private boolean inMember;

  GzipMembers(InputStream source) {
    this.source = source;
  }

  @Override
  int readSome(byte[] into, int offset, int length) throws IOException {
    while (true) {
      if (!inMember) {
        if (!hasInput()) {
          return -1;
        }
        readHeader();
      }
      int count = inflate(into, offset, length);
      if (count > 0) {
        return count;
      }
      if (inflater.finished()) {
        readTrailer();
      } else if (!hasInput()) {
        throw cutShort();
      }
    }
  }

  private int inflate(byte[] into, int offset, int length) {
    if (inflater.finished()) {
      return 0;
    }
    try {
      inflater.setInput(buffer, position, limit - position);
      int count = inflater.inflate(into, offset, length);
      position = limit - inflater.getRemaining();
      checksum.update(into, offset, count);
      return count;
    } catch (DataFormatException e) {
      throw Problem.invalid("the gzip body is damaged: " + e.getMessage());
    }
  }

  private void readHeader() throws IOException {
    if (nextByte() != 0x1F || nextByte() != 0x8B || nextByte() != 8) {
      throw Problem.invalid("Content-Encoding is gzip, but the body has bytes that are not gzip");
    }
    int flags = nextByte();
    discard(6);
    if ((flags & HAS_EXTRA) != 0) {
      discard(littleEndian(2));
    }
    if ((flags & HAS_NAME) != 0) {
      discardText();
    }
    if ((flags & HAS_COMMENT) != 0) {
      discardText();
    }
    if ((flags & HAS_HEADER_CRC) != 0) {
      discard(2);
    }
    inflater.reset();
    checksum.reset();
    inMember = true;
  }

  private void readTrailer() throws IOException {
    if (littleEndian(4) != (int) checksum.getValue()
        || littleEndian(4) != (int) inflater.getBytesWritten()) {
      throw Problem.invalid("the gzip body fails its checksum; send all of it again");
    }
    inMember = false;
  }

  private void discardText() throws IOException {
    for (int count = 0; nextByte() != 0; count++) {
      if (count == MAX_HEADER_TEXT_BYTES) {
        throw Problem.invalid("the gzip body is damaged: its header does not end");
      }
    }
  }

  private void discard(int bytes) throws IOException {
    for (int i = 0; i < bytes; i++) {
      nextByte();
    }
  }

  private int littleEndian(int bytes) throws IOException {
    int value = 0;
    for (int i = 0; i < bytes; i++) {
      value |= nextByte() << (8 * i);
    }
    return value;
  }

  private int nextByte() throws IOException {
    if (!hasInput()) {
      throw cutShort();
    }
    return buffer[position++] & 0xFF;
  }

  private boolean hasInput() throws IOException {
    if (position == limit) {
      position = 0;
      limit = Math.max(0, source.read(buffer));
    }
    return position < limit;
  }

  private static Problem cutShort() {
    return Problem.invalid("the gzip body is cut short");
  }

  @Override
  public void close() {
    inflater.end();
  }
}
