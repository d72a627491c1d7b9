package dev.winnow.server;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.io.input.BoundedInputStream;

/**
 * A gzipped body, of which every fault is a {@link Problem}.
 *
 * <p>The JDK takes a broken header after the first member for the end of the stream, so a body cut
 * there would lose records and still get a 200. This checks that nothing followed the last trailer.
 * Commons Compress checks that too, but waits until its buffer is full, which delays a slow feed.
 */
final class GzipBody extends GZIPInputStream {
  private static final int TRAILER_BYTES = 8;

  private final BoundedInputStream source;
  private long inflaterInputEnd;
  private boolean reading;

  private GzipBody(BoundedInputStream source) throws IOException {
    super(source, 32 << 10);
    this.source = source;
  }

  /** Waits for the first header. */
  static InputStream open(InputStream source) throws IOException {
    try {
      return new GzipBody(BoundedInputStream.builder().setInputStream(source).get());
    } catch (EOFException | ZipException e) {
      throw refusal(e);
    }
  }

  @Override
  protected void fill() throws IOException {
    super.fill();
    inflaterInputEnd = source.getCount();
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    // The JDK calls this again for each new member, so many empty ones would overflow the stack.
    if (reading || length == 0) {
      return 0;
    }
    reading = true;
    try {
      int count;
      do {
        count = super.read(into, offset, length);
      } while (count == 0);
      if (count < 0 && inf.getRemaining() + source.getCount() - inflaterInputEnd != TRAILER_BYTES) {
        throw Problem.invalid("the gzip body is cut short, or ends in bytes that are not gzip");
      }
      return count;
    } catch (EOFException | ZipException e) {
      throw refusal(e);
    } finally {
      reading = false;
    }
  }

  private static Problem refusal(IOException fault) {
    return Problem.invalid(
        fault instanceof EOFException
            ? "the gzip body is cut short"
            : "the body is damaged or is not gzip ("
                + fault.getMessage()
                + "); send all of it again");
  }
}
