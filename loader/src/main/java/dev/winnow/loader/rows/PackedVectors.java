package dev.winnow.loader.rows;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Vectors as little-endian bytes, raw or in base64. The bytes do not say what kind of number they
 * hold, and the wrong kind gives a vector of junk, so the kind is judged from a file's first rows.
 */
final class PackedVectors {
  /** Fewer values than this could fit a pattern by chance. */
  private static final int ENOUGH_VALUES = 6;

  private PackedVectors() {}

  private static byte @Nullable [] bytes(@Nullable Object value) {
    return switch (value) {
      case byte[] bytes -> bytes;
      case String text -> VectorText.base64(text.strip());
      case null, default -> null;
    };
  }

  /** Decodes {@code value} if it is packed, and otherwise returns it. */
  static @Nullable Object unpack(@Nullable Object value, Element element) {
    byte[] bytes = bytes(value);
    if (bytes == null) {
      return value;
    }
    if (bytes.length % element.bytes != 0) {
      throw new IllegalArgumentException(
          "the vector's %d bytes are not a whole number of %s values; see --vector-dtype"
              .formatted(bytes.length, element.name().toLowerCase(Locale.ROOT)));
    }
    return element.decode(buffer(bytes));
  }

  /**
   * Returns float64 where only that makes sense of the values, and otherwise float32.
   *
   * @throws IllegalArgumentException if they could as well be of another kind
   */
  static Element elementOf(List<?> values) {
    List<byte[]> packed =
        values.stream().map(PackedVectors::bytes).filter(Objects::nonNull).toList();
    // Read as float32, the low half of a float64 is of any size, or zero if the number is round.
    int doubles = 0;
    int sensible = 0;
    int wildHalves = 0;
    int zeroHalves = 0;
    for (byte[] bytes : packed) {
      for (int at = 0; bytes.length % Double.BYTES == 0 && at < bytes.length; at += Double.BYTES) {
        double whole = buffer(bytes).getDouble(at);
        float half = buffer(bytes).getFloat(at);
        doubles += whole == 0 ? 0 : 1;
        sensible += isSensible(whole) ? 1 : 0;
        wildHalves += half == 0 || isSensible(half) ? 0 : 1;
        zeroHalves += half == 0 && whole != 0 ? 1 : 0;
      }
    }
    boolean couldBeDoubles = doubles > 1 && 10 * sensible >= 9 * doubles;
    if (couldBeDoubles && 4 * wildHalves >= doubles) {
      return Element.FLOAT64;
    }
    if (couldBeDoubles && doubles >= ENOUGH_VALUES && zeroHalves == doubles) {
      throw unsure("float64");
    }
    if (looksLikeFloat16(packed)) {
      throw unsure("float16");
    }
    return Element.FLOAT32;
  }

  /** The low half of a float32 is random, so read as float16 it is above 1 every other time. */
  private static boolean looksLikeFloat16(List<byte[]> packed) {
    int small = 0;
    int large = 0;
    for (byte[] bytes : packed) {
      for (int at = 0; at + 1 < bytes.length; at += 2) {
        float value = Math.abs(Float.float16ToFloat(buffer(bytes).getShort(at)));
        small += at % Float.BYTES == 0 && value > 0 && value <= 1 ? 1 : 0;
        large += value <= 1 ? 0 : 1;
      }
    }
    return small >= ENOUGH_VALUES && 10 * large < small;
  }

  private static IllegalArgumentException unsure(String other) {
    return new IllegalArgumentException(
        "the vectors' bytes look like %s; pass --vector-dtype %s, or --vector-dtype float32"
            .formatted(other, other));
  }

  private static boolean isSensible(double value) {
    return Math.abs(value) > 1e-10 && Math.abs(value) < 1e10;
  }

  static ByteBuffer buffer(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
