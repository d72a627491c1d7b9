package dev.winnow.loader.rows;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives a CSV column's cells a type. The type is chosen for the column, from its first rows, so
 * that the title "1984" stays a string and the postcode 10115 is treated like 01067.
 */
final class CsvColumn {
  private static final int FILE_SAMPLE_CELLS = 20_000;
  private static final Pattern WITH_POINT = numberPattern("\\.", ",");
  static final Pattern WITH_COMMA = numberPattern(",", "\\.");
  private static final Pattern LEADING_ZERO = Pattern.compile("0\\d+|\\+\\d{7,}");
  private static final Pattern TIME =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d[-+:.\\dZ]*");
  private static final Pattern CURRENCY = Pattern.compile("[ \u00a0]?(\\p{Sc})[ \u00a0]?");
  private static final Set<String> MISSING =
      Set.of("", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "\\n", "-");

  private enum Kind {
    STRING,
    NUMBER,
    BOOLEAN,
    TIME,
    STRUCTURE
  }

  /** One cell: {@code text} as an id, a vector or a text, and {@link #value} as metadata. */
  record Cell(String text, CsvColumn column) {
    @Nullable Object value() {
      return text.isEmpty() ? null : column.parse(text);
    }
  }

  private final Kind kind;
  private final @Nullable Character decimalMark;

  /** The currency sign that the numbers have, or nothing. */
  private final String currency;

  /** Takes a note about this column. */
  private final Consumer<String> notes;

  private boolean hasWarned;

  private CsvColumn(
      Kind kind, @Nullable Character decimalMark, String currency, Consumer<String> notes) {
    this.notes = notes;
    this.kind = kind;
    this.decimalMark = decimalMark;
    this.currency = currency;
  }

  /** Returns the columns of a file with a header, or one for all the cells of a bare table. */
  static List<CsvColumn> infer(
      CsvLayout layout, List<List<String>> rows, String file, ReadOptions options) {
    List<String> allCells = rows.stream().flatMap(List::stream).limit(FILE_SAMPLE_CELLS).toList();
    Character given = options.decimalMark;
    Character fileMark = given != null ? given : markOf(allCells);
    if (layout.names().isEmpty()) {
      return List.of(new CsvColumn(Kind.NUMBER, fileMark, "", options.notes));
    }
    List<CsvColumn> columns = new ArrayList<>();
    for (String name : layout.names()) {
      int index = columns.size();
      List<String> sample =
          rows.stream()
              .map(cells -> cells.get(index).strip())
              .filter(cell -> !isMissing(cell))
              .toList();
      Consumer<String> notes =
          note -> options.notes.accept(file + ", column " + Values.show(name) + ": " + note);
      Character mark = given != null ? given : markOf(sample, fileMark, layout.separator());
      boolean isString = options.stringColumns.stream().anyMatch(name::equalsIgnoreCase);
      Kind kind = isString ? Kind.STRING : kindOf(sample, mark);
      String currency = kind == Kind.STRING && !isString ? currencyOf(sample) : "";
      if (!currency.isEmpty()) {
        List<String> plain = sample.stream().map(cell -> withoutSign(cell, currency)).toList();
        mark = given != null ? given : markOf(plain, fileMark, layout.separator());
        if (mark != null && kindOf(plain, mark) == Kind.NUMBER) {
          kind = Kind.NUMBER;
          notes.accept(
              "amounts are stored as numbers, without the %s; --string-columns keeps them as they are"
                  .formatted(currency));
        }
      }
      columns.add(new CsvColumn(kind, mark, currency, notes));
    }
    return columns;
  }

  /** The currency sign in the cells, or nothing if they have none or several. */
  private static String currencyOf(List<String> cells) {
    List<String> signs =
        cells.stream()
            .flatMap(cell -> CURRENCY.matcher(cell).results().map(sign -> sign.group(1)))
            .distinct()
            .toList();
    return signs.size() == 1 ? signs.getFirst() : "";
  }

  private static String withoutSign(String cell, String currency) {
    return !currency.isEmpty() && cell.contains(currency)
        ? CURRENCY.matcher(cell).replaceFirst("")
        : cell;
  }

  /** A column's decimal mark, or null if "1,234" or "1.234" in it could be read both ways. */
  private static @Nullable Character markOf(
      List<String> sample, @Nullable Character fileMark, char separator) {
    Character own = markOf(sample);
    Character mark = own != null ? own : fileMark;
    if (mark != null) {
      // Between commas, "1,2" is more often a list than a number.
      return separator == ',' ? '.' : mark;
    }
    boolean isPlain = separator != ';' && sample.stream().noneMatch(cell -> cell.contains(","));
    return isPlain ? Character.valueOf('.') : null;
  }

  boolean holdsNumbers() {
    return kind == Kind.NUMBER;
  }

  /** A cell as one value of a vector: a number, or its text where Java's parser should judge. */
  Object coordinate(String cell) {
    boolean hasCommas = decimalMark != null && decimalMark == ',';
    if (!hasCommas && cell.indexOf(',') < 0) {
      return cell;
    }
    try {
      return Objects.requireNonNullElse(asNumber(cell), cell);
    } catch (IllegalArgumentException _) {
      return cell;
    }
  }

  static boolean isNumber(String cell) {
    return matches(WITH_POINT, cell) || matches(WITH_COMMA, cell);
  }

  /** The decimal mark that most of the cells which can be read only one way have, if any. */
  private static @Nullable Character markOf(List<String> cells) {
    int lead = 0;
    for (String cell : cells) {
      lead += (matches(WITH_POINT, cell) ? 1 : 0) - (matches(WITH_COMMA, cell) ? 1 : 0);
    }
    return lead == 0 ? null : Character.valueOf(lead > 0 ? '.' : ',');
  }

  private static Kind kindOf(List<String> sample, @Nullable Character mark) {
    if (sample.stream().anyMatch(cell -> matches(LEADING_ZERO, cell))) {
      return Kind.STRING;
    }
    Pattern number = mark != null && mark == ',' ? WITH_COMMA : WITH_POINT;
    // An empty sample counts as numbers. Later cells that are not numbers are stored as strings.
    if (most(sample, cell -> matches(number, cell))) {
      return Kind.NUMBER;
    }
    if (most(sample, cell -> asBoolean(cell) != null)) {
      return Kind.BOOLEAN;
    }
    if (most(sample, cell -> matches(TIME, cell))) {
      return Kind.TIME;
    }
    List<String> few = sample.subList(0, Math.min(sample.size(), 20));
    return most(few, cell -> JsonTree.parseLiteral(cell) != null) ? Kind.STRUCTURE : Kind.STRING;
  }

  private static boolean most(List<String> sample, Predicate<String> test) {
    return sample.isEmpty() || CsvLayout.most(sample, test);
  }

  /** A cell that is not of the column's kind stays a string. */
  private @Nullable Object parse(String text) {
    String cell = text.strip();
    if (kind != Kind.STRING && isMissing(cell)) {
      return null;
    }
    Object value =
        switch (kind) {
          case NUMBER -> asNumber(withoutSign(cell, currency));
          case BOOLEAN -> asBoolean(cell);
          case TIME -> matches(TIME, cell) ? cell.replace(' ', 'T') : null;
          case STRUCTURE -> JsonTree.parseLiteral(cell);
          case STRING -> text;
        };
    // FilterWarnings tells of a string among numbers or booleans, in every format.
    if (value == null && !hasWarned && (kind == Kind.TIME || kind == Kind.STRUCTURE)) {
      hasWarned = true;
      notes.accept(
          Values.show(text) + " is unlike the column's other values and is stored as a string");
    }
    return value == null ? text : value;
  }

  private @Nullable Number asNumber(String cell) {
    if (matches(LEADING_ZERO, cell)) {
      return null;
    }
    Number withPoint = matches(WITH_POINT, cell) ? number(cell, '.') : null;
    if (decimalMark != null && decimalMark == '.') {
      return withPoint;
    }
    Number withComma = matches(WITH_COMMA, cell) ? number(cell, ',') : null;
    if (decimalMark != null) {
      return withComma;
    }
    if (withPoint != null && withComma != null && !withPoint.equals(withComma)) {
      throw new BadInputException(
          "%s could be %s or %s; give the decimal mark with --decimal . or --decimal ,",
          Values.show(cell), withPoint, withComma);
    }
    return withPoint != null ? withPoint : withComma;
  }

  private static Number number(String cell, char mark) {
    StringBuilder plain = new StringBuilder();
    boolean isInteger = true;
    for (int i = 0; i < cell.length(); i++) {
      char c = cell.charAt(i);
      if (c == mark || c == 'e' || c == 'E') {
        isInteger = false;
        plain.append(c == mark ? '.' : c);
      } else if (c == '-' || c == '\u2212' || (c >= '0' && c <= '9')) {
        plain.append(c == '\u2212' ? '-' : c);
      }
    }
    if (isInteger) {
      BigInteger integer = new BigInteger(plain.toString());
      return integer.bitLength() < Long.SIZE ? Long.valueOf(integer.longValue()) : integer;
    }
    return Double.valueOf(plain.toString());
  }

  private static @Nullable Boolean asBoolean(String cell) {
    boolean isTrue = cell.equalsIgnoreCase("true");
    return (isTrue || cell.equalsIgnoreCase("false")) ? Boolean.valueOf(isTrue) : null;
  }

  private static boolean isMissing(String cell) {
    return cell.length() <= 4 && MISSING.contains(cell.toLowerCase(Locale.ROOT));
  }

  private static boolean matches(Pattern pattern, String cell) {
    return cell.length() <= 64 && pattern.matcher(cell).matches();
  }

  private static Pattern numberPattern(String mark, String group) {
    String whole = "(\\d+|[1-9]\\d{0,2}([" + group + "\u00a0\u202f']\\d{3})+)";
    return Pattern.compile(
        "[-+\u2212]?(" + whole + "(" + mark + "\\d*)?|" + mark + "\\d+)([eE][-+]?\\d{1,3})?");
  }
}
