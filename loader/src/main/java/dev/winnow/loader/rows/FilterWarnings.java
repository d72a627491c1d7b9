package dev.winnow.loader.rows;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells, once for each field, of strings that a filter on numbers or dates will miss. */
final class FilterWarnings {
  private static final int MAX_WARNINGS = 20;
  private static final int MAX_CHARS = 40;

  /** Bounds the memory taken by metadata whose keys differ in every row. */
  private static final int MAX_FIELDS = 1000;

  private static final Pattern LOCAL_DATE =
      Pattern.compile(
          "\\d\\d?[-/.]\\d\\d?[-/.]\\d{4}.*|\\d\\d?/\\d\\d?/\\d\\d|\\d{4}/\\d\\d?/\\d\\d?.*"
              + "|\\d\\d?[- ]\\p{L}{3,9}[- ]\\d{4}|\\p{L}{3,9}\\.? \\d\\d?, \\d{4}");
  private static final String DIGITS = "\\h?-?\\d[\\d.,'\\h]*";
  private static final Pattern AMOUNT =
      Pattern.compile(
          "[-(]?((\\p{Lu}{0,2}\\p{Sc}|USD|EUR|GBP|CHF)%s|%s(\\p{Sc}|%%|USD|EUR|GBP|CHF))\\)?|-?\\d+\\.\\d+"
              .formatted(DIGITS, DIGITS));

  private final ReadOptions options;
  private final Map<String, Object> firstValues = new HashMap<>();
  private final Set<String> warned = new HashSet<>();

  FilterWarnings(ReadOptions options) {
    this.options = options;
  }

  /** Checks the fields of an object, whose path is {@code prefix}. */
  void check(String prefix, Map<?, ?> fields, String file) {
    for (Map.Entry<?, ?> field : fields.entrySet()) {
      Object value = field.getValue();
      if (value instanceof Map<?, ?> inner) {
        check(prefix + field.getKey() + ".", inner, file);
      } else if (value != null && !(value instanceof List)) {
        checkValue(prefix + field.getKey(), value, file);
      }
    }
  }

  private void checkValue(String name, Object value, String file) {
    if (warned.size() == MAX_WARNINGS || warned.contains(name)) {
      return;
    }
    Object first =
        firstValues.computeIfAbsent(name, _ -> firstValues.size() < MAX_FIELDS ? value : null);
    if (first != null && (first instanceof String) != (value instanceof String)) {
      Object string = first instanceof String ? first : value;
      warn(file, name, string, "is unlike the column's other values and is stored as a string");
    } else if (value instanceof String text && text.length() <= MAX_CHARS) {
      String advice = advice(text);
      if (advice != null) {
        warn(file, name, text, "is stored as a string; " + advice);
      }
    }
  }

  private static @Nullable String advice(String text) {
    if (LOCAL_DATE.matcher(text).matches()) {
      return "filters compare only dates such as 2026-01-31";
    } else if (text.contains(",") && CsvColumn.WITH_COMMA.matcher(text).matches()) {
      return "if it is a number in a CSV file, pass --decimal ,";
    }
    return AMOUNT.matcher(text).matches() ? "filters compare only plain numbers" : null;
  }

  private void warn(String file, String name, Object value, String problem) {
    warned.add(name);
    if (options.stringColumns.stream().noneMatch(name::equalsIgnoreCase)) {
      options.notes.accept(
          "%s, column %s: %s %s".formatted(file, Values.show(name), Values.show(value), problem));
    }
  }
}
