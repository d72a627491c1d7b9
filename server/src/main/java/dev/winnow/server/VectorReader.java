package dev.winnow.server;

import static dev.winnow.indexing.model.CollectionSpec.MAX_DIMENSIONS;
import static dev.winnow.indexing.model.CollectionSpec.MAX_TOKEN_ROWS;
import static dev.winnow.indexing.model.CollectionSpec.MAX_TOKEN_VALUES;

import dev.winnow.rerank.token.TokenVectors;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import tools.jackson.core.JsonToken;

/**
 * Reads vectors in either spelling: an array of numbers, or base64 of little-endian float32. What
 * depends on the collection, such as the dimensions, is the store's to check.
 */
final class VectorReader {
  private static final String SPELLINGS = "an array of numbers or base64 of little-endian float32";
  private static final String TOKEN_SPELLINGS =
      "a list of vectors or base64 of little-endian float32 rows";

  private static final String HINT =
      "base64 must hold little-endian float32, not big-endian, int8, float16 or float64";

  /** With fewer values than this, their quartiles say little. */
  private static final int MIN_VALUES_TO_JUDGE = 8;

  /**
   * The quartiles of normal values' magnitudes are 2 powers of two apart; of misread float16, 15.
   */
  private static final int MAX_QUARTILE_SPREAD = 8;

  /** Small integers or floats of another type, read as float32, have exponents far beyond this. */
  private static final int MAX_MEDIAN_EXPONENT = 30;

  private VectorReader() {}

  /**
   * Refuses a base64 vector whose bytes are probably of another type. It is for a vector that
   * creates a collection: an existing one catches the mistake by the number of dimensions.
   */
  static void requirePlausible(float[] vector) {
    if (!isPlausible(vector)) {
      throw Problem.invalid(
          "vector is no plausible embedding: %s. Convert it, or if it is right, first create the collection with %d dimensions"
              .formatted(HINT, vector.length));
    }
  }

  /** Bytes of another type fall into the exponents, so magnitudes are extreme or far apart. */
  private static boolean isPlausible(float[] vector) {
    int[] exponents =
        IntStream.range(0, vector.length)
            .filter(i -> vector[i] != 0)
            .map(i -> Math.getExponent(vector[i]))
            .sorted()
            .toArray();
    int count = exponents.length;
    return count < MIN_VALUES_TO_JUDGE
        || (exponents[3 * count / 4] - exponents[count / 4] <= MAX_QUARTILE_SPREAD
            && Math.abs(exponents[count / 2]) <= MAX_MEDIAN_EXPONENT);
  }

  static float[] read(JsonInput in) {
    float[] vector = readUncharged(in);
    in.chargeVector(vector);
    return vector;
  }

  /** Every refusal starts with the field's name. */
  private static float[] readUncharged(JsonInput in) {
    float[] vector =
        switch (in.parser().currentToken()) {
          case START_ARRAY -> fromArray(in);
          case VALUE_STRING -> fromBase64(in);
          default -> throw in.mismatch(SPELLINGS);
        };
    if (vector.length == 0) {
      throw Problem.invalid(in.field() + " is empty; it needs at least one dimension");
    }
    return vector;
  }

  private static float[] fromArray(JsonInput in) {
    RequestParser parser = in.parser();
    float[] plain = parser.plainFloats(MAX_DIMENSIONS);
    if (plain != null) {
      return plain;
    }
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

  /** The floats of the base64 string that the parser stands on, whatever they are. */
  private static float[] decode(
      JsonInput in, String spellings, int maxValues, Function<JsonInput, Problem> tooLong) {
    int maxChars = Math.ceilDiv(maxValues * Float.BYTES, 3) * 4;
    ByteBuffer bytes = in.parser().plainBase64(maxChars);
    if (bytes == null) {
      String text = in.parser().getString();
      if (text.startsWith("[")) {
        throw in.mismatch("an array without quotes around it");
      } else if (text.length() > maxChars) {
        throw tooLong.apply(in);
      }
      try {
        bytes = ByteBuffer.wrap(Base64.getDecoder().decode(text));
      } catch (IllegalArgumentException _) {
        throw in.mismatch(spellings);
      }
    }
    if (bytes.remaining() % Float.BYTES != 0) {
      throw Problem.invalid(
          "%s is base64 of %d bytes, which is no whole number of float32 values"
              .formatted(in.field(), bytes.remaining()));
    }
    float[] values = new float[bytes.remaining() / Float.BYTES];
    bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(values);
    return values;
  }

  private static float[] fromBase64(JsonInput in) {
    float[] vector = decode(in, SPELLINGS, MAX_DIMENSIONS, VectorReader::tooLong);
    double squares = 0;
    for (int i = 0; i < vector.length; i++) {
      if (!Float.isFinite(vector[i])) {
        throw Problem.invalid(notFinite(in, i, Float.toString(vector[i])).detail + "; " + HINT);
      }
      squares += (double) vector[i] * vector[i];
    }
    // The store would refuse this length too, but could not point at the encoding.
    double length = Math.sqrt(squares);
    if (length != 0 && (length < 1e-15 || length > 1e15)) {
      throw Problem.invalid(
          "%s has length %s, outside the range 1e-15 to 1e15; %s"
              .formatted(in.field(), (float) length, HINT));
    }
    return vector;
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

  /**
   * Reads a list of vectors, or base64 of all their rows. The second does not say how long a row
   * is; the collection does. An empty list or string is no rows.
   */
  static TokenVectors readTokens(JsonInput in) {
    TokenVectors tokens =
        switch (in.parser().currentToken()) {
          case START_ARRAY -> fromList(in);
          case VALUE_STRING ->
              new TokenVectors(
                  decode(in, TOKEN_SPELLINGS, MAX_TOKEN_VALUES, VectorReader::tooManyTokens), 0);
          default -> throw in.mismatch(TOKEN_SPELLINGS);
        };
    in.chargeVector(tokens.values());
    return tokens;
  }

  private static TokenVectors fromList(JsonInput in) {
    String field = in.field();
    List<float[]> rows = new ArrayList<>();
    while (in.parser().nextToken() != JsonToken.END_ARRAY) {
      float[] row;
      try {
        row = readUncharged(in);
      } catch (Problem e) {
        throw Problem.invalid(field + "[" + rows.size() + "]" + e.detail.substring(field.length()));
      }
      if (!rows.isEmpty() && row.length != rows.getFirst().length) {
        throw Problem.invalid(
            "%s[%d] has %d dimensions, but the first row has %d"
                .formatted(field, rows.size(), row.length, rows.getFirst().length));
      }
      rows.add(row);
      if (rows.size() > MAX_TOKEN_ROWS || rows.size() * row.length > MAX_TOKEN_VALUES) {
        throw tooManyTokens(in);
      }
    }
    return TokenVectors.of(rows.toArray(float[][]::new));
  }

  private static Problem tooManyTokens(JsonInput in) {
    return Problem.invalid(
        "%s has more than the limit of %d rows or %d values; split or pool them"
            .formatted(in.field(), MAX_TOKEN_ROWS, MAX_TOKEN_VALUES));
  }
}
