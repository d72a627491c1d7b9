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
import org.jspecify.annotations.Nullable;

/**
 * Turns what the formats hold into the id, text and metadata of a record. A value that cannot serve
 * raises {@link BadInputException}.
 */
final class Values {
  private static final Pattern ROUNDED_ID = Pattern.compile("\\d[.,]\\d+[eE]\\+\\d\\d");
  private static final double MAX_EXACT_INTEGER = 0x1p53;

  private Values() {}

  /** A CSV cell's text, which is null if empty. Any other value as it is. */
  static @Nullable Object raw(@Nullable Object value) {
    if (value instanceof CsvColumn.Cell cell) {
      return cell.text().isEmpty() ? null : cell.text();
    }
    return value;
  }

  static String id(@Nullable Object value) {
    return switch (value) {
      case null -> throw new BadInputException("the row has no id, though others have");
      case String id when ROUNDED_ID.matcher(id).matches() ->
          throw new BadInputException(
              "the id %s was rounded by a spreadsheet; format the column as text", id);
      case String id -> id;
      case Integer _, Long _, BigInteger _ -> value.toString();
      case BigDecimal number -> number.toPlainString();
      // pandas turns a column of integers into floats as soon as one is missing.
      case Double number when number == Math.rint(number) && Math.abs(number) < MAX_EXACT_INTEGER ->
          Long.toString(number.longValue());
      case Map<?, ?> map when map.get("$oid") instanceof String id -> id;
      default ->
          throw new BadInputException(
              "the id is %s; it must be a string or an exact integer", show(value));
    };
  }

  static @Nullable String text(@Nullable Object value) {
    return switch (value) {
      case null -> null;
      case String text -> text;
      case Double number when number.isNaN() -> null;
      case Number _, Boolean _ -> value.toString();
      default ->
          throw new BadInputException(
              "the text is %s and not a string; choose another with --text-column", show(value));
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
          throw new BadInputException("infinity cannot be stored");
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
