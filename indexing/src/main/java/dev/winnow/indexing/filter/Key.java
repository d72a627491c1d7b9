package dev.winnow.indexing.filter;

import dev.winnow.indexing.input.InvalidInputException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * A metadata key as a prefix of terms and points. Not thread-safe.
 *
 * <p>This is a stored format. A term is the key's length in one byte and its UTF-8 (or, past 64
 * bytes, 0xFF and its SHA-256), followed by a {@link Value} or by one {@link Mark}. A point has
 * room for only the first six bytes of the key's SHA-256 before its value.
 */
final class Key {
  /** The longest path, dots included, in UTF-8 bytes. */
  static final int MAX_BYTES = 1_024;

  static final int POINT_PREFIX_BYTES = 6;
  static final int POINT_BYTES = POINT_PREFIX_BYTES + Value.ORDERED_BYTES;

  private static final int LONGEST_PLAIN_KEY = 64;

  /** What a record says about a key besides its values. */
  enum Mark {
    /** It has a value other than null. */
    EXISTS('E'),
    /** It has an array or an object, or lies inside an array. */
    COMPOUND('C'),
    /** It has a number among its points. */
    NUMBER('N'),
    /** It has an instant among its points. */
    INSTANT('T');

    private final byte letter;

    Mark(char letter) {
      this.letter = (byte) letter;
    }

    static Mark ofPoint(Value value) {
      return value.isInstant() ? INSTANT : NUMBER;
    }
  }

  private final byte[] utf8;
  private final byte[] termPrefix;
  private byte @Nullable [] digest;

  Key(String path) {
    utf8 = path.getBytes(StandardCharsets.UTF_8);
    boolean plain = utf8.length <= LONGEST_PLAIN_KEY;
    byte[] body = plain ? utf8 : sha256(utf8);
    termPrefix =
        ByteBuffer.allocate(1 + body.length)
            .put((byte) (plain ? body.length : 0xFF))
            .put(body)
            .array();
  }

  /** Refuses a dotted path that no record can have. */
  static void checkPath(String path) {
    if (path.length() > MAX_BYTES / 3 && path.getBytes(StandardCharsets.UTF_8).length > MAX_BYTES) {
      throw new InvalidInputException(
          "the key is longer than " + MAX_BYTES + " bytes, counting the keys above it; shorten it");
    }
    Unicode.check("the key", path);
    if (path.startsWith("$") || path.contains(".$")) {
      throw new InvalidInputException("metadata keys may not start with \"$\"");
    }
  }

  BytesRef term(Value value) {
    byte[] body = value.bytes();
    byte[] term = Arrays.copyOf(termPrefix, termPrefix.length + body.length);
    System.arraycopy(body, 0, term, termPrefix.length, body.length);
    return new BytesRef(term);
  }

  BytesRef term(Mark mark) {
    byte[] term = Arrays.copyOf(termPrefix, termPrefix.length + 1);
    term[termPrefix.length] = mark.letter;
    return new BytesRef(term);
  }

  /** The point for a number or an instant. */
  byte[] point(Value value) {
    byte[] point = lowestPoint();
    System.arraycopy(value.bytes(), 1, point, POINT_PREFIX_BYTES, Value.ORDERED_BYTES);
    return point;
  }

  byte[] lowestPoint() {
    if (digest == null) {
      digest = sha256(utf8);
    }
    byte[] point = new byte[POINT_BYTES];
    System.arraycopy(digest, 0, point, 0, POINT_PREFIX_BYTES);
    return point;
  }

  byte[] highestPoint() {
    byte[] point = lowestPoint();
    Arrays.fill(point, POINT_PREFIX_BYTES, POINT_BYTES, (byte) 0xFF);
    return point;
  }

  static byte[] sha256(byte[] bytes) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(bytes);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java platform has SHA-256", e);
    }
  }
}
