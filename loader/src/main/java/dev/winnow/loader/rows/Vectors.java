package dev.winnow.loader.rows;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberInput;

/**
 * Reads a vector from whatever a format holds: numbers, little-endian bytes, base64, or a string
 * that Python, NumPy, PostgreSQL or a person printed. Anything else raises {@link
 * BadInputException}.
 */
final class Vectors {
  private static final Pattern BRACKET = Pattern.compile("\\s*[\\[({]");
  private static final Pattern WRAPPERS =
      Pattern.compile("(np\\.\\w+|array|tensor)(?=\\()|,\\s*(dtype|device)=[\\w.:']+");
  private static final Pattern BASE64 =
      Pattern.compile("(?=.*[A-DF-Za-df-z/=])[A-Za-z\\d+/]{6,}+={0,2}");
  private static final Pattern TIGHT_COMMA = Pattern.compile("\\d,\\d");
  private static final Pattern LOOSE_COMMA = Pattern.compile(",\\s");
  private static final Pattern SPACE_BETWEEN = Pattern.compile("\\d\\s+[-+\\d]");

  /** Fewer values than this could fit a pattern by chance. */
  private static final int ENOUGH_VALUES = 6;

  private Vectors() {}

  static float[] vector(@Nullable Object value) {
    Object numbers = numbers(value);
    if (numbers instanceof double[] wide) {
      float[] vector = new float[wide.length];
      for (int i = 0; i < wide.length; i++) {
        vector[i] = (float) wide[i];
        if (Double.isFinite(wide[i]) && !Float.isFinite(vector[i])) {
          throw new BadInputException(
              "the vector has %s at position %d, too large for float32", wide[i], i);
        }
      }
      numbers = vector;
    }
    float[] vector = (float[]) numbers;
    for (int i = 0; i < vector.length; i++) {
      if (!Float.isFinite(vector[i])) {
        throw notANumber(vector[i], i);
      }
    }
    return vector;
  }

  /**
   * Whether the value is a vector. A short list of integers is more likely to be tags, unless
   * {@code isNamedSo}.
   */
  static boolean looksLikeVector(@Nullable Object value, boolean isNamedSo) {
    if (value instanceof String string && !isNamedSo && !BRACKET.matcher(string).lookingAt()) {
      return false;
    }
    float[] values = vectorOrNone(value);
    boolean hasFraction = false;
    for (float number : values) {
      hasFraction |= number != Math.rint(number);
    }
    return values.length > 1 && (isNamedSo || hasFraction || values.length >= 16);
  }

  /** Whether the text is a vector, and not a name, a date or a pair of numbers in a title. */
  static boolean isPrintedVector(String text) {
    float[] values = vectorOrNone(text);
    if (values.length < 2 || base64(text) == null) {
      return values.length > 1 && (BRACKET.matcher(text).lookingAt() || text.contains("."));
    }
    // A long name is base64 too, but of numbers that have wild sizes.
    return text.length() > 64
        || text.endsWith("=")
        || IntStream.range(0, values.length)
            .allMatch(
                i ->
                    values[i] == 0
                        || (values.length > 2 && Math.abs(Math.getExponent(values[i])) < 16));
  }

  /** The vector, or no values if the value is not one. */
  static float[] vectorOrNone(@Nullable Object value) {
    try {
      return vector(value);
    } catch (IllegalArgumentException _) {
      return new float[0];
    }
  }

  /** Row numbers, less the -1s with which search libraries pad a short list. */
  static int[] neighbours(@Nullable Object value) {
    Object numbers = numbers(value);
    int count = Array.getLength(numbers);
    while (count > 0 && Array.getDouble(numbers, count - 1) == -1) {
      count--;
    }
    int[] rows = new int[count];
    for (int i = 0; i < count; i++) {
      double number = Array.getDouble(numbers, i);
      rows[i] = (int) number;
      if (rows[i] != number || number < 0) {
        throw new BadInputException(
            "%s is not a row number; a truth file lists neighbours, not distances or vectors",
            numbers instanceof float[] floats ? "" + floats[i] : "" + number);
      }
    }
    return rows;
  }

  /** Returns a {@code float[]} or a {@code double[]} that is not empty. */
  private static Object numbers(@Nullable Object value) {
    Object numbers =
        switch (value) {
          case null -> throw new BadInputException("the row has no vector");
          case float[] floats -> floats;
          case double[] doubles -> doubles;
          case String text -> parse(text);
          case byte[] bytes when bytes.length % Float.BYTES == 0 ->
              Element.FLOAT32.decode(buffer(bytes));
          case List<?> list when list.size() == 1 && isSequence(list.getFirst()) ->
              numbers(list.getFirst());
          case List<?> list
              when list.size() > 1
                  && (isSequence(list.getFirst()) || list.getFirst() instanceof Map) ->
              throw new BadInputException(
                  "the row holds several vectors; give each its own row, or if they are its tokens,"
                      + " name their column with --token-column");
          case List<?> list -> doubles(list);
          default ->
              throw new BadInputException(
                  "the vector is %s and not a list of numbers", Values.show(value));
        };
    if (Array.getLength(numbers) == 0) {
      throw new BadInputException("the vector is empty");
    }
    return numbers;
  }

  /** Whether the value is a list, in any of the forms that the readers give one. */
  static boolean isSequence(@Nullable Object value) {
    return value instanceof List || value instanceof float[] || value instanceof double[];
  }

  private static double[] doubles(List<?> list) {
    double[] values = new double[list.size()];
    for (int i = 0; i < values.length; i++) {
      Object item = list.get(i);
      values[i] =
          switch (item) {
            case Number number -> number.doubleValue();
            case String text -> number(text.strip(), i);
            case null -> throw notANumber("null", i);
            default -> throw notANumber(item, i);
          };
    }
    return values;
  }

  /** Returns the values as a {@code double[]}, or as a {@code float[]} if they were base64. */
  private static Object parse(String cell) {
    String text = cell.replace('\u00a0', ' ').strip();
    if (text.contains("...") || text.contains("\u2026")) {
      throw new BadInputException(
          "the vector was shortened with '...' when it was printed, so values are lost; write it"
              + " with .tolist(), or use Parquet or .npy");
    }
    byte[] bytes = base64(text);
    if (bytes != null && bytes.length % Float.BYTES == 0) {
      return Element.FLOAT32.decode(buffer(bytes));
    }
    if (text.indexOf('(') >= 0) {
      text = WRAPPERS.matcher(text).replaceAll("");
    }
    return split(hasDecimalCommas(text) ? text.replace(',', '.') : text);
  }

  /** The bytes that the text spells in base64, or null if it is something else. */
  static byte @Nullable [] base64(String text) {
    boolean isBase64 =
        text.length() % 4 == 0 && text.indexOf('.') < 0 && BASE64.matcher(text).matches();
    return isBase64 ? Base64.getDecoder().decode(text) : null;
  }

  private static boolean hasDecimalCommas(String text) {
    if (text.indexOf('.') >= 0 || !TIGHT_COMMA.matcher(text).find()) {
      return false;
    }
    if (LOOSE_COMMA.matcher(text).find()) {
      throw new BadInputException(
          "in the vector %s a comma could separate values or mark decimals; write decimal points",
          Values.show(text));
    }
    return text.indexOf(';') >= 0 || text.indexOf('|') >= 0 || SPACE_BETWEEN.matcher(text).find();
  }

  private static double[] split(String text) {
    double[] values = new double[64];
    int count = 0;
    int depth = 0;
    int start = -1;
    boolean expectsValue = true;
    for (int i = 0; i <= text.length(); i++) {
      char c = i < text.length() ? text.charAt(i) : ' ';
      boolean opens = c == '[' || c == '(' || c == '{';
      boolean closes = c == ']' || c == ')' || c == '}';
      boolean separates = c == ',' || c == ';' || c == '|';
      if (!opens && !closes && !separates && c > ' ' && c != '\'' && c != '"') {
        start = start < 0 ? i : start;
        continue;
      }
      if (start >= 0) {
        values = count < values.length ? values : Arrays.copyOf(values, 2 * count);
        values[count] = number(text.substring(start, i), count);
        count++;
        start = -1;
        expectsValue = false;
      }
      if (separates && expectsValue) {
        throw new BadInputException("the vector has nothing at position " + count);
      }
      if (c == '[' && count > 0) {
        throw new BadInputException("the cell holds several vectors; give each its own row");
      }
      expectsValue |= separates;
      depth += opens ? 1 : closes ? -1 : 0;
    }
    if (depth != 0) {
      throw new BadInputException(
          "the vector is cut short after %d values (a spreadsheet cell holds 32,767 characters)",
          count);
    }
    return Arrays.copyOf(values, count);
  }

  /** Parses the value at {@code position} of a vector. */
  private static double number(String text, int position) {
    // Java would also take "1f", "1d" and "0x1p3".
    char last = text.isEmpty() ? ' ' : text.charAt(text.length() - 1);
    if (((last >= '0' && last <= '9') || last == '.') && text.indexOf('x') < 0) {
      try {
        return NumberInput.parseDouble(text.replace('\u2212', '-'), /* useFastParser= */ true);
      } catch (NumberFormatException _) {
        throw notANumber(text, position);
      }
    }
    throw notANumber(text, position);
  }

  private static BadInputException notANumber(Object value, int position) {
    return new BadInputException(
        "the vector has %s at position %d, where a finite number should be",
        Values.show(value), position);
  }

  private static byte @Nullable [] bytes(@Nullable Object value) {
    return switch (value) {
      case byte[] bytes -> bytes;
      case String text -> base64(text.strip());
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
      throw new BadInputException(
          "the vector's %d bytes are not a whole number of %s values; see --vector-dtype",
          bytes.length, element.name().toLowerCase(Locale.ROOT));
    }
    return element.decode(buffer(bytes));
  }

  /**
   * Bytes do not say what kind of number they hold, and the wrong kind gives a vector of junk. This
   * returns float64 where only that makes sense of a file's first values, and otherwise float32.
   *
   * @throws BadInputException if they could as well be of another kind
   */
  static Element elementOf(List<?> values) {
    List<byte[]> packed = values.stream().map(Vectors::bytes).filter(Objects::nonNull).toList();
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
    return new BadInputException(
        "the vectors' bytes look like %s; pass --vector-dtype %s, or --vector-dtype float32",
        other, other);
  }

  private static boolean isSensible(double value) {
    return Math.abs(value) > 1e-10 && Math.abs(value) < 1e10;
  }

  static ByteBuffer buffer(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
