package dev.winnow.indexing.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.model.InvalidInputException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.UnicodeUtil;
import org.jspecify.annotations.Nullable;

/**
 * A metadata key as a prefix of terms and points. Not thread-safe.
 *
 * <p>This is a stored format. A term is the key's length in one byte and its UTF-8 (or, past 64
 * bytes, 0xFF and its SHA-256), followed by a {@link Value} or by one {@link Mark}. A point has
 * room for only the first six bytes of the key's SHA-256 before its value.
 *
 * <p>A {@link #child} shares its parent's path and goes on from its hash, so that a long key above
 * many others is neither copied nor hashed again for each of them.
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
    /** It has an array or an object, lies inside an array, or is given twice. */
    COMPOUND('C'),
    /**
     * It has an array that lies inside another, or is given twice. If a key has a length and not
     * this mark, each of its values is an element of one array.
     */
    SCATTERED('S'),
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

  private final @Nullable Key parent;
  private final String name;
  private final int pathBytes;
  private byte @Nullable [] termPrefix;
  private byte @Nullable [] digest;
  private @Nullable MessageDigest hashedForChildren;

  Key(String path) {
    this(null, path);
  }

  private Key(@Nullable Key parent, String name) {
    this.parent = parent;
    this.name = name;
    pathBytes =
        (parent == null ? 0 : parent.pathBytes + 1)
            + UnicodeUtil.calcUTF16toUTF8Length(name, 0, name.length());
  }

  /** The same as a key made from this path, a dot and the name. */
  Key child(String name) {
    return new Key(this, name);
  }

  /** Refuses a key that no record can have. Its parent must have passed. */
  void check() {
    Unicode.check("the key", name);
    if (pathBytes > MAX_BYTES) {
      throw new InvalidInputException(
          "the key is longer than " + MAX_BYTES + " bytes, counting the keys above it; shorten it");
    }
  }

  String path() {
    return parent == null ? name : parent.path() + "." + name;
  }

  /** What every term of this key starts with. The caller must not change it. */
  byte[] termPrefix() {
    if (termPrefix == null) {
      boolean plain = pathBytes <= LONGEST_PLAIN_KEY;
      byte[] body = plain ? path().getBytes(UTF_8) : digest();
      termPrefix =
          ByteBuffer.allocate(1 + body.length)
              .put((byte) (plain ? body.length : 0xFF))
              .put(body)
              .array();
    }
    return termPrefix;
  }

  BytesRef term(Value value) {
    return term(value.bytes());
  }

  BytesRef term(Mark mark) {
    return term(new byte[] {mark.letter});
  }

  BytesRef term(byte[] ending) {
    byte[] prefix = termPrefix();
    byte[] term = Arrays.copyOf(prefix, prefix.length + ending.length);
    System.arraycopy(ending, 0, term, prefix.length, ending.length);
    return new BytesRef(term);
  }

  /** The point for a number or an instant. */
  byte[] point(Value value) {
    byte[] point = lowestPoint();
    System.arraycopy(value.bytes(), 1, point, POINT_PREFIX_BYTES, Value.ORDERED_BYTES);
    return point;
  }

  byte[] lowestPoint() {
    byte[] point = new byte[POINT_BYTES];
    System.arraycopy(digest(), 0, point, 0, POINT_PREFIX_BYTES);
    return point;
  }

  byte[] highestPoint() {
    byte[] point = lowestPoint();
    Arrays.fill(point, POINT_PREFIX_BYTES, POINT_BYTES, (byte) 0xFF);
    return point;
  }

  /** The path's SHA-256. The caller must not change it. */
  byte[] digest() {
    if (digest == null) {
      digest = hashPath().digest();
    }
    return digest;
  }

  private MessageDigest hashPath() {
    MessageDigest hash = parent == null ? sha256() : parent.hashForChild();
    hash.update(name.getBytes(UTF_8));
    return hash;
  }

  private MessageDigest hashForChild() {
    if (hashedForChildren == null) {
      hashedForChildren = hashPath();
      hashedForChildren.update((byte) '.');
    }
    try {
      return (MessageDigest) hashedForChildren.clone();
    } catch (CloneNotSupportedException e) {
      throw new IllegalStateException("the JDK's SHA-256 can be cloned", e);
    }
  }

  static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java platform has SHA-256", e);
    }
  }
}
