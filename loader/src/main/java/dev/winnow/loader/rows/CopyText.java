package dev.winnow.loader.rows;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The text format of PostgreSQL's COPY, which MySQL and ClickHouse also write. Tabs separate the
 * cells, nothing is quoted, and a backslash starts an escape or marks a null.
 */
final class CopyText {
  static final String NULL = "\\N";
  static final String END = "\\.";

  private static final Pattern ESCAPE = Pattern.compile("\\\\([\\\\bfnrtv])");
  private static final Pattern CSV_QUOTES = Pattern.compile("(?s)\"(\\[.*]|.*\"\".*)\"");
  private static final Pattern TIGHT_VECTOR = Pattern.compile("[\\[{][-+.,\\deE]{3,}[\\]}]");

  /** A Windows path or JSON, whose single backslashes are their own. */
  private static final Pattern OWN_BACKSLASH =
      Pattern.compile("\\b[A-Z]:\\\\[^\\\\]|^[\\[{].*\\\\n");

  private CopyText() {}

  static void configure(ReadOptions options) {
    options.separator = '\t';
    options.hasEscapes = true;
  }

  /**
   * Whether a file's start shows this format: by a null, or by escapes beside vectors that are
   * printed as PostgreSQL prints them.
   */
  static boolean isUsedBy(TextInput text) {
    if (text.head().indexOf('\\') < 0) {
      return false;
    }
    List<List<String>> rows =
        text.wholeLines()
            .filter(line -> !line.isBlank() && !line.equals(END) && !TextInput.isCodeFence(line))
            .dropWhile(line -> line.indexOf('\t') < 0)
            .map(line -> List.of(line.split("\t", -1)))
            .toList();
    List<String> cells = rows.stream().flatMap(List::stream).toList();
    // Lines of another width come from quoted cells with line ends in them.
    if (CsvLayout.usualWidth(rows) < 2
        || rows.stream().anyMatch(row -> row.size() != rows.getFirst().size())
        || cells.stream().anyMatch(cell -> CSV_QUOTES.matcher(cell).matches())) {
      return false;
    }
    return cells.contains(NULL)
        || (cells.stream().anyMatch(cell -> TIGHT_VECTOR.matcher(cell).matches())
            && cells.stream().allMatch(cell -> cell.indexOf('\\') < 0 || hasOnlyEscapes(cell)));
  }

  /** Whether the cell has backslashes, and COPY could have written each of them. */
  static boolean hasOnlyEscapes(String cell) {
    return cell.indexOf('\\') >= 0
        && ESCAPE.matcher(cell).replaceAll("").indexOf('\\') < 0
        && !OWN_BACKSLASH.matcher(cell.replace("\\\\", "")).find();
  }

  static String unescape(String cell) {
    if (cell.indexOf('\\') < 0) {
      return cell;
    }
    return ESCAPE
        .matcher(cell)
        .replaceAll(
            escape -> {
              int kind = "\\bfnrtv".indexOf(escape.group(1));
              return Matcher.quoteReplacement("\\\b\f\n\r\t\u000b".substring(kind, kind + 1));
            });
  }
}
