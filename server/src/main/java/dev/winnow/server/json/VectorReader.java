package dev.winnow.server.json;

import static dev.winnow.indexing.model.CollectionSpec.MAX_DIMENSIONS;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * Reads a vector in either spelling: an array of numbers, or base64 of little-endian float32. What
 * depends on the collection, such as the dimensions, is the store's to check.
 */
public final class VectorReader {
  private static final String SPELLINGS = "an array of numbers or base64 of little-endian float32";
  private static final int MAX_BASE64_CHARS = Math.ceilDiv(MAX_DIMENSIONS * Float.BYTES, 3) * 4;

  private VectorReader() {}

  public static float[] read(JsonInput in) {
    float[] vector =
        switch (in.parser().currentToken()) {
          case START_ARRAY -> fromArray(in);
          case VALUE_STRING -> fromBase64(in);
          default -> throw in.mismatch(SPELLINGS);
        };
    if (vector.length == 0) {
      throw Problem.invalid(in.field() + " is empty; it needs at least one dimension");
    }
    in.chargeVector(vector);
    return vector;
  }

  private static float[] fromArray(JsonInput in) {
    JsonParser parser = in.parser();
    float[] values = new float[1_024];
    int count = 0;
    for (JsonToken token; (token = parser.nextToken()) != JsonToken.END_ARRAY; count++) {
      if (count == values.length) {
        if (count == MAX_DIMENSIONS) {
          throw tooLong(in);
        }
        values = Arrays.copyOf(values, MAX_DIMENSIONS);
      }
      float value =
          switch (token) {
            // Straight from the digits: going through a double would round twice.
            case VALUE_NUMBER_FLOAT -> parser.getFloatValue();
            // As an integer, "-0" would lose its sign.
            case VALUE_NUMBER_INT -> Float.parseFloat(parser.getString());
            default -> Float.NaN;
          };
      if (!Float.isFinite(value)) {
        throw notFinite(in, count, in.value());
      }
      values[count] = value;
    }
    return count == values.length ? values : Arrays.copyOf(values, count);
  }

  private static float[] fromBase64(JsonInput in) {
    String text = in.parser().getString();
    byte[] bytes;
    try {
      if (text.length() > MAX_BASE64_CHARS && text.charAt(0) != '[') {
        throw tooLong(in);
      }
      bytes = Base64.getDecoder().decode(text);
    } catch (IllegalArgumentException _) {
      throw in.mismatch(text.startsWith("[") ? "an array without quotes around it" : SPELLINGS);
    }
    if (bytes.length % Float.BYTES != 0) {
      throw Problem.invalid(
          "%s is base64 of %d bytes, which is no whole number of float32 values"
              .formatted(in.field(), bytes.length));
    }
    float[] vector = floats(bytes, ByteOrder.LITTLE_ENDIAN);
    double length = length(vector);
    if (length == 0 || (length >= 1e-15 && length <= 1e15)) {
      return vector;
    }
    // This vector is refused in any case, so a wrong guess at the cause does no harm.
    double swappedLength = length(floats(bytes, ByteOrder.BIG_ENDIAN));
    String hint =
        swappedLength >= 1e-6 && swappedLength <= 1e6
            ? "; it looks big-endian, and base64 vectors must be little-endian float32"
            : "";
    for (int i = 0; i < vector.length; i++) {
      if (!Float.isFinite(vector[i])) {
        throw Problem.invalid(notFinite(in, i, Float.toString(vector[i])).detail + hint);
      }
    }
    if (!hint.isEmpty()) {
      throw Problem.invalid(in.field() + " has the length " + (float) length + hint);
    }
    return vector;
  }

  private static float[] floats(byte[] bytes, ByteOrder order) {
    float[] vector = new float[bytes.length / Float.BYTES];
    ByteBuffer.wrap(bytes).order(order).asFloatBuffer().get(vector);
    return vector;
  }

  private static double length(float[] vector) {
    double squares = 0;
    for (float value : vector) {
      squares += (double) value * value;
    }
    return Math.sqrt(squares);
  }

  private static Problem notFinite(JsonInput in, int position, String value) {
    return Problem.invalid(
        "%s[%d] is %s; every value must be a finite number that fits a float32"
            .formatted(in.field(), position, value));
  }

  private static Problem tooLong(JsonInput in) {
    return Problem.invalid(
        in.field() + " has more than the limit of " + MAX_DIMENSIONS + " dimensions");
  }
}
