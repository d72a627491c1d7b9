package dev.winnow.loader.rows;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns what the formats hold into the parts of a record. A value that cannot serve raises an
 * {@link IllegalArgumentException} whose message is for the user.
 */
final class Values {
  private static final Pattern ROUNDED_ID = Pattern.compile("\\d[.,]\\d+[eE]\\+\\d\\d");
  private static final Pattern BRACKET = Pattern.compile("\\s*[\\[({]");
  private static final double MAX_EXACT_INTEGER = 0x1p53;

  private Values() {}

  static float[] vector(@Nullable Object value) {
    Object numbers = numbers(value);
    if (numbers instanceof double[] wide) {
      float[] vector = new float[wide.length];
      for (int i = 0; i < wide.length; i++) {
        vector[i] = (float) wide[i];
        if (Double.isFinite(wide[i]) && !Float.isFinite(vector[i])) {
          throw new IllegalArgumentException(
              "the vector has %s at position %d, too large for float32".formatted(wide[i], i));
        }
      }
      numbers = vector;
    }
    float[] vector = (float[]) numbers;
    for (int i = 0; i < vector.length; i++) {
      if (!Float.isFinite(vector[i])) {
        throw new IllegalArgumentException(VectorText.notANumber(vector[i], i));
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
    if (values.length < 2 || VectorText.base64(text) == null) {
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

  /** A CSV cell's text, which is null if empty. Any other value as it is. */
  static @Nullable Object raw(@Nullable Object value) {
    if (value instanceof CsvColumn.Cell cell) {
      return cell.text().isEmpty() ? null : cell.text();
    }
    return value;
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
        throw new IllegalArgumentException(
            "%s is not a row number; a truth file lists neighbours, not distances or vectors"
                .formatted(numbers instanceof float[] floats ? "" + floats[i] : "" + number));
      }
    }
    return rows;
  }

  /** Returns a {@code float[]} or a {@code double[]} that is not empty. */
  private static Object numbers(@Nullable Object value) {
    Object numbers =
        switch (value) {
          case null -> throw new IllegalArgumentException("the row has no vector");
          case float[] floats -> floats;
          case double[] doubles -> doubles;
          case String text -> VectorText.parse(text);
          case byte[] bytes when bytes.length % Float.BYTES == 0 ->
              Element.FLOAT32.decode(PackedVectors.buffer(bytes));
          case List<?> list when list.size() == 1 && isSequence(list.getFirst()) ->
              numbers(list.getFirst());
          case List<?> list
              when list.size() > 1
                  && (isSequence(list.getFirst()) || list.getFirst() instanceof Map) ->
              throw new IllegalArgumentException(
                  "the row holds several vectors; give each its own row, or if they are its tokens, name their column with --token-column");
          case List<?> list -> doubles(list);
          default ->
              throw new IllegalArgumentException(
                  "the vector is %s and not a list of numbers".formatted(show(value)));
        };
    if (Array.getLength(numbers) == 0) {
      throw new IllegalArgumentException("the vector is empty");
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
            case String text -> VectorText.number(text.strip(), i);
            case null -> throw new IllegalArgumentException(VectorText.notANumber("null", i));
            default -> throw new IllegalArgumentException(VectorText.notANumber(item, i));
          };
    }
    return values;
  }

  static String id(@Nullable Object value) {
    return switch (value) {
      case null -> throw new IllegalArgumentException("the row has no id, though others have");
      case String id when ROUNDED_ID.matcher(id).matches() ->
          throw new IllegalArgumentException(
              "the id %s was rounded by a spreadsheet; format the column as text".formatted(id));
      case String id -> id;
      case Integer _, Long _, BigInteger _ -> value.toString();
      case BigDecimal number -> number.toPlainString();
      // pandas turns a column of integers into floats as soon as one is missing.
      case Double number when number == Math.rint(number) && Math.abs(number) < MAX_EXACT_INTEGER ->
          Long.toString(number.longValue());
      case Map<?, ?> map when map.get("$oid") instanceof String id -> id;
      default ->
          throw new IllegalArgumentException(
              "the id is %s; it must be a string or an exact integer".formatted(show(value)));
    };
  }

  static @Nullable String text(@Nullable Object value) {
    return switch (value) {
      case null -> null;
      case String text -> text;
      case Double number when number.isNaN() -> null;
      case Number _, Boolean _ -> value.toString();
      default ->
          throw new IllegalArgumentException(
              "the text is %s and not a string; choose another with --text-column"
                  .formatted(show(value)));
    };
  }

  /** Returns the value as JSON can hold it, or null if it is missing, which NaN also means. */
  static @Nullable Object json(@Nullable Object value) {
    return json(value, false);
  }

  /** As {@link #json(Object)}, and keeps the fields that are null if {@code keepsNulls}. */
  static @Nullable Object json(@Nullable Object value, boolean keepsNulls) {
    return switch (value) {
      case null -> null;
      case CsvColumn.Cell cell -> json(cell.value());
      case Integer _, Short _, Byte _ -> ((Number) value).longValue();
      // By its shortest spelling, so that a filter on 0.1 finds a float32 0.1.
      case Float number -> json(Double.valueOf(number.toString()));
      case Double number when number.isNaN() -> null;
      case Double number when number.isInfinite() ->
          throw new IllegalArgumentException("infinity cannot be stored");
      case String _, Boolean _, Number _ -> value;
      case byte[] bytes -> Base64.getEncoder().encodeToString(bytes);
      case float[] _, double[] _ -> {
        List<@Nullable Object> items = new ArrayList<>();
        for (int i = 0; i < Array.getLength(value); i++) {
          items.add(json(Array.get(value, i)));
        }
        yield items;
      }
      case List<?> list -> {
        List<@Nullable Object> items = new ArrayList<>(list.size());
        list.forEach(item -> items.add(json(item, keepsNulls)));
        yield items;
      }
      case Map<?, ?> map -> {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        map.forEach(
            (key, item) -> {
              Object field = json(item, keepsNulls);
              if (field != null || (keepsNulls && item == null)) {
                fields.put(String.valueOf(key), field);
              }
            });
        yield fields;
      }
      default -> value.toString();
    };
  }

  static Number narrow(BigInteger integer) {
    return integer.bitLength() < Long.SIZE ? Long.valueOf(integer.longValue()) : integer;
  }

  /** Names for a message: the first dozen. */
  static String list(Collection<String> names) {
    return names.stream().limit(12).map(Values::show).collect(Collectors.joining(", "))
        + (names.size() > 12 ? " and " + (names.size() - 12) + " more" : "");
  }

  /** A value for a message: quoted if a string, and short. */
  static String show(Object value) {
    String text = value.getClass().isArray() ? "an array" : value.toString();
    String brief = text.length() > 60 ? text.substring(0, 57) + "..." : text;
    return value instanceof String ? "'" + brief + "'" : brief;
  }
}
