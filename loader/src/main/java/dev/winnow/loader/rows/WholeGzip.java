package dev.winnow.loader.rows;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.GZIPInputStream;

/**
 * Decompresses gzip, and fails at the end if bytes are left over. The JDK takes a member with a
 * damaged header for the end of the file. Commons Compress notices, but it drops the rows before
 * the damage and refuses the padding with zeros that gzip allows.
 */
final class WholeGzip extends GZIPInputStream {
  private static final int TRAILER_BYTES = 8;

  private final Tally source;
  private final String name;
  private long endOfBuffer;
  private boolean hasEnded;
  private long unread;

  WholeGzip(InputStream compressed, String name, int bufferBytes) throws IOException {
    super(new Tally(compressed), bufferBytes);
    this.source = (Tally) in;
    this.name = name;
  }

  @Override
  protected void fill() throws IOException {
    super.fill();
    endOfBuffer = source.bytes;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    int count = super.read(into, offset, length);
    if (count < 0 && !hasEnded) {
      hasEnded = true;
      long endOfMember = endOfBuffer - inf.getRemaining() + TRAILER_BYTES;
      source.transferTo(OutputStream.nullOutputStream());
      unread = source.endOfContent > endOfMember ? source.bytes - endOfMember : 0;
    }
    if (unread > 0) {
      throw new BadFileException(
          name, "the last %d bytes are damaged or not gzip, and are unread".formatted(unread));
    }
    return count;
  }

  /** None, so that a buffer hands over what it has before it reads on and perhaps fails. */
  @Override
  public int available() {
    return 0;
  }

  /** Counts bytes, and remembers where the last one that is not zero was. */
  private static final class Tally extends FilterInputStream {
    long bytes;
    long endOfContent;

    Tally(InputStream in) {
      super(in);
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into) throws IOException {
      return read(into, 0, into.length);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      int count = in.read(into, offset, length);
      int filled = count;
      while (filled > 0 && into[offset + filled - 1] == 0) {
        filled--;
      }
      endOfContent = filled > 0 ? bytes + filled : endOfContent;
      bytes += Math.max(count, 0);
      return count;
    }
  }
}
