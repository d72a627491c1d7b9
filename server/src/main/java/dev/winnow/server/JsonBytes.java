package dev.winnow.server;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Looks at JSON without parsing it. Runs of digits and base64 are passed eight bytes at a time. */
final class JsonBytes {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final long EACH_BYTE = 0x0101010101010101L;

  private JsonBytes() {}

  /** The first index from which a quote or a bracket may follow within eight bytes. */
  static int skipNumbers(byte[] json, int from, int end) {
    int i = from;
    for (; i + Long.BYTES <= end; i += Long.BYTES) {
      long word = (long) WORDS.get(json, i);
      // Brackets and letters have this bit; digits, signs, points, commas and spaces do not.
      if ((word & (EACH_BYTE << 6)) != 0 || contains(word, '"')) {
        break;
      }
    }
    return i;
  }

  /** The index of the quote that closes a string; at least {@code end} if there is none. */
  static int endOfString(byte[] json, int from, int end) {
    int i = from;
    for (; i + Long.BYTES <= end; i += Long.BYTES) {
      long word = (long) WORDS.get(json, i);
      if (contains(word, '"') || contains(word, '\\')) {
        break;
      }
    }
    while (i < end && json[i] != '"') {
      i += json[i] == '\\' ? 2 : 1;
    }
    return i;
  }

  private static boolean contains(long word, char wanted) {
    long zeroIfEqual = word ^ (wanted * EACH_BYTE);
    return ((zeroIfEqual - EACH_BYTE) & ~zeroIfEqual & (EACH_BYTE << 7)) != 0;
  }

  /**
   * Refuses UTF-16, which Windows tools write by default, with a clear message. Jackson could
   * detect and decode it, but a bulk body is cut into lines by bytes, which works only in UTF-8.
   */
  static void requireUtf8(byte[] start, int offset, int length) {
    if (startsWith(start, offset, length, 0xFF, 0xFE)
        || startsWith(start, offset, length, 0xFE, 0xFF)
        || startsWith(start, offset, length, '{', 0)
        || startsWith(start, offset, length, 0, '{')) {
      throw Problem.invalid("the body is UTF-16 or UTF-32; save it as UTF-8");
    }
    if (startsWith(start, offset, length, 0x1F, 0x8B)) {
      throw Problem.invalid("the body is gzipped; add the header Content-Encoding: gzip");
    }
  }

  static int byteOrderMarkLength(byte[] utf8, int offset, int length) {
    return startsWith(utf8, offset, length, 0xEF, 0xBB, 0xBF) ? 3 : 0;
  }

  private static boolean startsWith(byte[] bytes, int offset, int length, int... prefix) {
    for (int i = 0; i < prefix.length; i++) {
      if (i >= length || bytes[offset + i] != (byte) prefix[i]) {
        return false;
      }
    }
    return true;
  }
}
