package dev.winnow.indexing.filter;

import dev.winnow.indexing.model.InvalidInputException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import org.apache.lucene.util.NumericUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.POJONode;

/**
 * A string, number, boolean or instant in the form in which it is indexed. Two values are equal
 * exactly when a filter cannot tell them apart, so {@code 3} equals {@code 3.0}.
 *
 * <p>The bytes are a stored format: a type letter, then
 *
 * <pre>
 *   s  a string of up to 128 bytes, in UTF-8
 *   h  the SHA-256 of a longer string
 *   b  0 or 1
 *   n  the nearest double (8 bytes), then what an integer has beyond that double (2 bytes)
 *   t  seconds since the epoch (6 bytes), then nanoseconds (4 bytes)
 *   z  an array's length (4 bytes), which records of format 1 lack
 * </pre>
 *
 * Numbers and instants sort as their unsigned bytes do. Rounding to a double never reverses an
 * order, and the remainder breaks its ties, so every 64-bit integer and every double has its exact
 * place on one line.
 */
public final class Value implements Comparable<Value> {
  /** The length of a number or an instant, without its type letter. */
  static final int ORDERED_BYTES = 10;

  static final byte HASHED_STRING = 'h';
  static final byte LENGTH = 'z';

  private static final byte PLAIN_STRING = 's';
  private static final int LONGEST_PLAIN_STRING = 128;
  private static final long LARGEST_EXACT_DOUBLE = 1L << 53;

  private final byte[] bytes;

  private Value(byte[] bytes) {
    this.bytes = bytes;
  }

  /**
   * The value of a JSON string, number or boolean.
   *
   * @throws InvalidInputException for any other node, a number that no double can hold, or half a
   *     surrogate pair
   */
  public static Value of(JsonNode scalar) {
    if (scalar instanceof POJONode node && node.getPojo() instanceof Value value) {
      return value;
    }
    if (scalar.isString()) {
      return ofString(scalar.stringValue());
    }
    if (scalar.isBoolean()) {
      return new Value(new byte[] {'b', (byte) (scalar.booleanValue() ? 1 : 0)});
    }
    if (scalar.isNumber()) {
      return ofNumber(scalar.numberValue());
    }
    throw new InvalidInputException(Excerpt.of(scalar) + " is not a string, a number or a boolean");
  }

  /** The number or the instant that a range compares, or null if the node is neither. */
  static @Nullable Value ordered(JsonNode node) {
    if (node.isNumber() || node.isPojo()) {
      Value value = of(node);
      return value.isOrdered() ? value : null;
    }
    Instant instant = node.isString() ? Instants.parse(node.stringValue()) : null;
    return instant == null ? null : ofInstant(instant);
  }

  static Value ofLength(int length) {
    return new Value(ByteBuffer.allocate(1 + Integer.BYTES).put(LENGTH).putInt(length).array());
  }

  /** What the bytes start with of each string that has this prefix and is not hashed. */
  static byte[] startOfStrings(String prefix) {
    byte[] utf8 = prefix.getBytes(StandardCharsets.UTF_8);
    return ByteBuffer.allocate(1 + utf8.length).put(PLAIN_STRING).put(utf8).array();
  }

  static Value ofInstant(Instant instant) {
    long seconds = instant.getEpochSecond() + (1L << 47);
    return new Value(
        ByteBuffer.allocate(1 + ORDERED_BYTES)
            .put((byte) 't')
            .putShort((short) (seconds >>> 32))
            .putInt((int) seconds)
            .putInt(instant.getNano())
            .array());
  }

  private static Value ofString(String string) {
    Unicode.check("the string", string);
    byte[] utf8 = string.getBytes(StandardCharsets.UTF_8);
    boolean plain = utf8.length <= LONGEST_PLAIN_STRING;
    byte[] body = plain ? utf8 : Key.sha256().digest(utf8);
    return new Value(
        ByteBuffer.allocate(1 + body.length)
            .put(plain ? PLAIN_STRING : HASHED_STRING)
            .put(body)
            .array());
  }

  // Each number is read as its JSON text would be, so that a record is indexed the same way
  // whether it comes from a caller or back from the log.
  private static Value ofNumber(Number number) {
    return switch (number) {
      case Double d -> ofNumber(d, 0);
      case Float f -> ofNumber(Double.parseDouble(f.toString()), 0);
      case BigDecimal d when d.scale() == 0 -> ofInteger(d.unscaledValue());
      case BigDecimal d -> ofNumber(d.doubleValue(), 0);
      case BigInteger i -> ofInteger(i);
      default -> ofLong(number.longValue());
    };
  }

  private static Value ofLong(long integer) {
    return -LARGEST_EXACT_DOUBLE <= integer && integer <= LARGEST_EXACT_DOUBLE
        ? ofNumber((double) integer, 0)
        : ofInteger(BigInteger.valueOf(integer));
  }

  private static Value ofInteger(BigInteger integer) {
    double nearest = integer.doubleValue();
    if (integer.bitLength() > Long.SIZE) {
      return ofNumber(nearest, 0);
    }
    return ofNumber(nearest, integer.subtract(new BigDecimal(nearest).toBigInteger()).intValue());
  }

  private static Value ofNumber(double nearest, int remainder) {
    if (!Double.isFinite(nearest)) {
      throw new InvalidInputException(
          "the number is not finite as a 64-bit float; send a smaller one, or a string");
    }
    // Adding zero turns -0.0 into 0.0.
    long sortable = NumericUtils.doubleToSortableLong(nearest + 0.0) ^ Long.MIN_VALUE;
    return new Value(
        ByteBuffer.allocate(1 + ORDERED_BYTES)
            .put((byte) 'n')
            .putLong(sortable)
            .putShort((short) (remainder + 0x8000))
            .array());
  }

  /** Whether bytes with this type letter are a string, a number or a boolean. */
  static boolean isScalar(byte type) {
    return type == PLAIN_STRING || type == HASHED_STRING || type == 'b' || type == 'n';
  }

  /** The nearest double of a number's body, or the seconds since 1970 of an instant's. */
  static double toDouble(byte[] bytes, int offset, boolean isInstant) {
    ByteBuffer body = ByteBuffer.wrap(bytes, offset, ORDERED_BYTES);
    long first = body.getLong(offset);
    return isInstant
        ? (double) ((first >>> 16) - (1L << 47)) + body.getInt(offset + 6) / 1e9
        : NumericUtils.sortableLongToDouble(first ^ Long.MIN_VALUE);
  }

  /** Takes over bytes that {@link #bytes} once gave. */
  static Value ofBytes(byte[] bytes) {
    return new Value(bytes);
  }

  /** A node that {@link #of} turns into this value, or null for a string that is only a hash. */
  public @Nullable JsonNode toJson() {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    return switch (bytes[0]) {
      case PLAIN_STRING ->
          nodes.stringNode(new String(bytes, 1, bytes.length - 1, StandardCharsets.UTF_8));
      case 'b' -> nodes.booleanNode(bytes[1] != 0);
      case 'n' -> {
        double nearest = toDouble(bytes, 1, false);
        int beyond = ByteBuffer.wrap(bytes).getChar(1 + Double.BYTES) - 0x8000;
        BigInteger remainder = BigInteger.valueOf(beyond);
        yield nearest == Math.rint(nearest) && Math.abs(nearest) <= 0x1p64
            ? nodes.numberNode(new BigDecimal(nearest).toBigInteger().add(remainder))
            : nodes.numberNode(nearest);
      }
      default -> null;
    };
  }

  /** A node that {@link #of} turns into this value, even where it has no JSON. */
  JsonNode toNode() {
    return Objects.requireNonNullElse(toJson(), new POJONode(this));
  }

  /** The next number or instant above this one, for a step of 1, or below it, for -1. */
  Value adjacent(int step) {
    return new Value(new BigInteger(bytes).add(BigInteger.valueOf(step)).toByteArray());
  }

  boolean isInstant() {
    return bytes[0] == 't';
  }

  boolean isOrdered() {
    return bytes[0] == 'n' || isInstant();
  }

  /** The type letter and the body. The caller must not change them. */
  byte[] bytes() {
    return bytes;
  }

  @Override
  public int compareTo(Value other) {
    return Arrays.compareUnsigned(bytes, other.bytes);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Value value && Arrays.equals(bytes, value.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }

  @Override
  public String toString() {
    return (char) bytes[0] + ":" + HexFormat.of().formatHex(bytes, 1, bytes.length);
  }
}
