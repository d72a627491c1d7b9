package dev.winnow.server;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * Cuts a stream into lines, in a buffer that grows for a long line and shrinks after it. A line is
 * handed out only once its newline, or the proper end of the stream, has been seen. Not
 * thread-safe.
 */
final class BulkLines {
  static final int MAX_LINE_BYTES = 1 << 20;

  /** Enough for the most token vectors that a record may have, at 28 characters a value. */
  static final int MAX_TOKEN_LINE_BYTES = 16 << 20;

  /** A byte-order mark before a line, and CRLF after. */
  private static final int FRAMING_BYTES = 5;

  private static final int FIRST_BUFFER_BYTES = 32 << 10;

  /** A buffer up to this size is kept, since lines of ordinary length need it again and again. */
  private static final int KEPT_BUFFER_BYTES = 128 << 10;

  private final InputStream source;
  private final int maxLineBytes;
  private final LongConsumer account;
  private byte[] buffer = new byte[FIRST_BUFFER_BYTES];
  private int filled;
  private int start;
  private int end;
  private int next;
  private long number;
  private boolean overflowed;
  private boolean ended;

  /** Tells {@code account} by how many bytes the buffer is about to grow or shrink. */
  BulkLines(InputStream source, int maxLineBytes, LongConsumer account) {
    this.maxLineBytes = maxLineBytes;
    this.account = account;
    this.source = source;
  }

  /** Moves to the next line, and returns false if there is none. */
  boolean advance() throws IOException {
    start = next;
    overflowed = false;
    int scanned = start;
    while (true) {
      for (; scanned < filled; scanned++) {
        if (buffer[scanned] == '\n') {
          return found(scanned, scanned + 1);
        }
      }
      if (ended) {
        return (start < filled || overflowed) && found(filled, filled);
      }
      makeRoom();
      scanned = filled;
      int count = source.read(buffer, filled, buffer.length - filled);
      ended = count < 0;
      filled += Math.max(0, count);
    }
  }

  private boolean found(int lineEnd, int nextStart) {
    if (number++ == 0 && !overflowed) {
      JsonInput.requireUtf8(buffer, start, nextStart - start);
    }
    start += JsonInput.byteOrderMarkLength(buffer, start, lineEnd - start);
    end = lineEnd > start && buffer[lineEnd - 1] == '\r' ? lineEnd - 1 : lineEnd;
    next = nextStart;
    return true;
  }

  private void makeRoom() {
    if (start > 0) {
      System.arraycopy(buffer, start, buffer, 0, filled - start);
      filled -= start;
      start = 0;
      if (buffer.length > KEPT_BUFFER_BYTES && filled < KEPT_BUFFER_BYTES) {
        resize(KEPT_BUFFER_BYTES);
      }
    } else if (filled == maxLineBytes + FRAMING_BYTES) {
      // The line will be refused, so only its end is still of interest.
      overflowed = true;
      filled = 0;
    } else if (filled == buffer.length) {
      resize(Math.min(4 * filled, maxLineBytes + FRAMING_BYTES));
    }
  }

  private void resize(int bytes) {
    account.accept(bytes - buffer.length);
    buffer = Arrays.copyOf(buffer, bytes);
  }

  /** The current line's number, from 1. */
  long number() {
    return number;
  }

  boolean isTooLong() {
    return overflowed || length() > maxLineBytes;
  }

  int length() {
    return end - start;
  }

  /** A copy of the current line. */
  byte[] bytes() {
    return Arrays.copyOfRange(buffer, start, end);
  }
}
