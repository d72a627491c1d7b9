package dev.winnow.loader.rows;

import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberInput;

/** Reads a vector that was printed into one string, by Python, NumPy, PostgreSQL or by hand. */
final class VectorText {
  private static final Pattern WRAPPERS =
      Pattern.compile("(np\\.\\w+|array|tensor)(?=\\()|,\\s*(dtype|device)=[\\w.:']+");
  private static final Pattern BASE64 =
      Pattern.compile("(?=.*[A-DF-Za-df-z/=])[A-Za-z\\d+/]{6,}+={0,2}");
  private static final Pattern TIGHT_COMMA = Pattern.compile("\\d,\\d");
  private static final Pattern LOOSE_COMMA = Pattern.compile(",\\s");
  private static final Pattern SPACE_BETWEEN = Pattern.compile("\\d\\s+[-+\\d]");

  private VectorText() {}

  /**
   * Returns the values as a {@code double[]}, or as a {@code float[]} if they were base64.
   *
   * @throws IllegalArgumentException with the cause, if the text is not a vector
   */
  static Object parse(String cell) {
    String text = cell.replace('\u00a0', ' ').strip();
    if (text.contains("...") || text.contains("\u2026")) {
      throw new IllegalArgumentException(
          "the vector was shortened with '...' when it was printed, so values are lost; write it"
              + " with .tolist(), or use Parquet or .npy");
    }
    byte[] bytes = base64(text);
    if (bytes != null && bytes.length % Float.BYTES == 0) {
      return Element.FLOAT32.decode(PackedVectors.buffer(bytes));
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
      throw new IllegalArgumentException(
          "in the vector %s a comma could separate values or mark decimals; write decimal points"
              .formatted(Values.show(text)));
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
        throw new IllegalArgumentException("the vector has nothing at position " + count);
      }
      if (c == '[' && count > 0) {
        throw new IllegalArgumentException("the cell holds several vectors; give each its own row");
      }
      expectsValue |= separates;
      depth += opens ? 1 : closes ? -1 : 0;
    }
    if (depth != 0) {
      throw new IllegalArgumentException(
          "the vector is cut short after %d values (a spreadsheet cell holds 32,767 characters)"
              .formatted(count));
    }
    return Arrays.copyOf(values, count);
  }

  /** Parses the value at {@code position} of a vector. */
  static double number(String text, int position) {
    // Java would also take "1f", "1d" and "0x1p3".
    char last = text.isEmpty() ? ' ' : text.charAt(text.length() - 1);
    if (((last >= '0' && last <= '9') || last == '.') && text.indexOf('x') < 0) {
      try {
        return NumberInput.parseDouble(text.replace('\u2212', '-'), /* useFastParser= */ true);
      } catch (NumberFormatException e) {
        throw new IllegalArgumentException(notANumber(text, position), e);
      }
    }
    throw new IllegalArgumentException(notANumber(text, position));
  }

  static String notANumber(Object value, int position) {
    return "the vector has %s at position %d, where a finite number should be"
        .formatted(Values.show(value), position);
  }
}
