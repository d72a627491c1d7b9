package dev.winnow.loader.rows;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;

/** Reads a list or a dictionary in a CSV cell, written as JSON or as Python prints it. */
final class PythonLiteral {
  private static final ObjectReader READER =
      JsonTree.READER
          .with(JsonReadFeature.ALLOW_SINGLE_QUOTES)
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /** A string, or else a word. NumPy prints no comma between two strings, so that gap is taken. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "('(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\")(\\s+(?=['\"]))?|[A-Za-z]+");

  private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

  private PythonLiteral() {}

  /** Returns the list or map, or null if the cell is something else. */
  static @Nullable Object parse(String cell) {
    if (!cell.startsWith("[") && !cell.startsWith("{")) {
      return null;
    }
    String json =
        TOKEN
            .matcher(cell)
            .replaceAll(
                token ->
                    Matcher.quoteReplacement(
                        token.group(1) == null
                            ? word(token.group())
                            : string(token.group(1)) + (token.group(2) == null ? "" : ",")));
    try {
      return READER.readValue(json);
    } catch (JacksonException _) {
      return null;
    }
  }

  private static String word(String word) {
    return switch (word) {
      case "True" -> "true";
      case "False" -> "false";
      case "None", "nan" -> "null";
      default -> word;
    };
  }

  /** Python prints a no-break space as a backslash and {@code xa0}. */
  private static String string(String quoted) {
    return ESCAPE.matcher(quoted).replaceAll(e -> e.group(1).equals("x") ? "\\\\u00" : "$0");
  }
}
