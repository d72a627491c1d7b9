package dev.winnow.loader.rows;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells, once for each field, of strings that a user would expect a range filter to match. */
final class FilterWarnings {
  private static final int MAX_WARNINGS = 20;
  private static final int MAX_CHARS = 40;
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
  private final Set<String> warned = new HashSet<>();

  FilterWarnings(ReadOptions options) {
    this.options = options;
  }

  void check(Map<?, ?> metadata, String file) {
    check("", metadata, file);
  }

  private void check(String prefix, Map<?, ?> fields, String file) {
    fields.forEach(
        (key, value) -> {
          if (value instanceof Map<?, ?> inner) {
            check(prefix + key + ".", inner, file);
          } else if (value instanceof String text && text.length() <= MAX_CHARS) {
            check(prefix + key, text, file);
          }
        });
  }

  private void check(String name, String text, String file) {
    if (warned.size() == MAX_WARNINGS || warned.contains(name)) {
      return;
    }
    String comparable =
        LOCAL_DATE.matcher(text).matches()
            ? "dates such as 2026-01-31"
            : AMOUNT.matcher(text).matches() ? "plain numbers" : null;
    if (comparable != null
        && warned.add(name)
        && options.stringColumns.stream().noneMatch(name::equalsIgnoreCase)) {
      options.notes.accept(
          "%s, column %s: %s is stored as a string; filters compare only %s"
              .formatted(file, Values.show(name), Values.show(text), comparable));
    }
  }
}
