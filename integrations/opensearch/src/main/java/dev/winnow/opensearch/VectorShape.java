package dev.winnow.opensearch;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import org.apache.lucene.util.ArrayUtil;
import org.jspecify.annotations.Nullable;
import org.opensearch.core.xcontent.XContentParser;
import org.opensearch.core.xcontent.XContentParser.Token;

/**
 * What the mapping of a {@code winnow_vector} field says, and how its values are read and checked.
 */
record VectorShape(int dimensions, Metric metric, int bits, boolean bitsGiven) {
  static final int MAX_DIMENSIONS = 4096;

  /**
   * Reads a field's mapping.
   *
   * @throws IllegalArgumentException naming the parameter that is wrong
   */
  static VectorShape of(Map<?, ?> mapping) {
    int dimensions = dimensions(mapping.get("dimensions"));
    return new VectorShape(
        dimensions,
        mapping.containsKey("metric") ? metric(mapping.get("metric")) : Metric.COSINE,
        mapping.containsKey("bits")
            ? bits(mapping.get("bits"))
            : Winnow1VectorsFormat.defaultBits(dimensions),
        mapping.containsKey("bits"));
  }

  private static int dimensions(@Nullable Object value) {
    if (value == null) {
      throw new IllegalArgumentException("[dimensions] is required");
    }
    int dimensions = positiveOrZero(value);
    if (dimensions < 1 || dimensions > MAX_DIMENSIONS) {
      throw new IllegalArgumentException(
          "[dimensions] must be an integer from 1 to " + MAX_DIMENSIONS + ", not [" + value + "]");
    }
    return dimensions;
  }

  private static Metric metric(@Nullable Object value) {
    for (Metric metric : Metric.values()) {
      if (name(metric).equals(value)) {
        return metric;
      }
    }
    throw new IllegalArgumentException(
        "[metric] must be cosine, dot or euclidean, not [" + value + "]");
  }

  private static int bits(@Nullable Object value) {
    int bits = positiveOrZero(value);
    if (bits != 1 && bits != 2 && bits != 4) {
      throw new IllegalArgumentException("[bits] must be 1, 2 or 4, not [" + value + "]");
    }
    return bits;
  }

  /** OpenSearch takes "384" for 384 in any mapping. Its own reader would also take 384.5. */
  private static int positiveOrZero(@Nullable Object value) {
    String text = String.valueOf(value);
    return text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : 0;
  }

  private static String name(Metric metric) {
    return metric.name().toLowerCase(Locale.ROOT);
  }

  String metricName() {
    return name(metric);
  }

  /** Throws {@link IllegalArgumentException} unless the vector can be stored or searched for. */
  void check(float[] vector) {
    if (vector.length != dimensions) {
      throw new IllegalArgumentException(
          "vector has " + vector.length + " dimensions, but the field has " + dimensions);
    }
    metric.check(vector);
  }

  /**
   * Reads a vector at the parser's current token: an array, or base64 of little-endian float32.
   *
   * @throws IllegalArgumentException if it is not a vector
   */
  static float[] parseVector(XContentParser parser) throws IOException {
    return switch (parser.currentToken()) {
      case START_ARRAY -> fromArray(parser);
      case VALUE_STRING -> fromBase64(parser.text());
      default ->
          throw new IllegalArgumentException(
              "vector must be an array of numbers, or base64 of little-endian float32");
    };
  }

  private static float[] fromArray(XContentParser parser) throws IOException {
    float[] values = new float[128];
    int count = 0;
    while (parser.nextToken() != Token.END_ARRAY) {
      if (parser.currentToken() != Token.VALUE_NUMBER) {
        throw new IllegalArgumentException("vector[" + count + "] is not a number");
      }
      checkCount(count + 1);
      values = ArrayUtil.grow(values, count + 1);
      values[count++] = parser.floatValue();
    }
    return Arrays.copyOf(values, count);
  }

  private static float[] fromBase64(String text) {
    byte[] bytes;
    try {
      bytes = Base64.getDecoder().decode(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("vector is a string, but not base64", e);
    }
    if (bytes.length % Float.BYTES != 0) {
      throw new IllegalArgumentException(
          "vector is base64 of " + bytes.length + " bytes, which is not a whole number of float32");
    }
    checkCount(bytes.length / Float.BYTES);
    float[] values = new float[bytes.length / Float.BYTES];
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(values);
    return values;
  }

  private static void checkCount(int count) {
    if (count > MAX_DIMENSIONS) {
      throw new IllegalArgumentException("vector has more than " + MAX_DIMENSIONS + " dimensions");
    }
  }
}
