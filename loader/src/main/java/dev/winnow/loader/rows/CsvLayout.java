package dev.winnow.loader.rows;

import static java.util.function.Predicate.not;

import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/**
 * How a delimited file is laid out, judged from its start: every usual separator is tried, and the
 * one that gives the most convincing header wins.
 *
 * @param names the columns' names, or nothing if the file is a bare table of numbers
 * @param hasHeader whether the names are the file's own
 * @param recordsBefore how many records precede the data: titles, blank lines and the header
 * @param sample the first rows of data that are as wide as the header
 * @param score how convincing the layout is
 * @param doubt what the user should know of the layout, or nothing
 * @param stops whether the user must settle that before the file can be read
 */
record CsvLayout(
    char separator,
    List<String> names,
    boolean hasHeader,
    int recordsBefore,
    List<List<String>> sample,
    int score,
    String doubt,
    boolean stops) {

  private static final int MAX_TITLE_RECORDS = 30;
  private static final int MAX_CHANCE_COUNT = 8;
  private static final int TRIAL_CHARS = 128 << 10;
  private static final int SAMPLE_RECORDS = 2000;
  private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=(.)\"?\\R");

  static CsvLayout detect(TextInput text, ReadOptions options) throws IOException {
    Matcher hint = EXCEL_HINT.matcher(text.head());
    String separators =
        options.separator != null
            ? options.separator.toString()
            : hint.lookingAt() ? hint.group(1) : "\t;,| ";
    List<CsvLayout> layouts = new ArrayList<>();
    for (int i = 0; i < separators.length(); i++) {
      char separator = separators.charAt(i);
      CsvLayout layout = of(separator, sample(text, separator, TRIAL_CHARS, options), options);
      // Prose splits at spaces too, so only numbers may do so unasked.
      if (separator != ' ' || separators.length() == 1 || layout.isMostlyNumbers()) {
        layouts.add(layout);
      }
    }
    char best =
        layouts.stream()
            .max(
                Comparator.comparingInt(CsvLayout::score)
                    .thenComparing(layout -> layout.width() > 1 && !layout.sample.isEmpty())
                    .thenComparingInt(layout -> layout.sample.size())
                    .thenComparing(
                        layout -> layout.doubt.isEmpty() || layout.doubt.equals(Headerless.GUESSED))
                    .thenComparingInt(CsvLayout::width))
            .orElseThrow()
            .separator;
    return of(best, sample(text, best, Integer.MAX_VALUE, options), options);
  }

  static CSVParser parser(Reader text, char separator, ReadOptions options) throws IOException {
    boolean isCopy = Boolean.TRUE.equals(options.hasEscapes) && separator == '\t';
    return CSVFormat.DEFAULT
        .builder()
        .setDelimiter(separator)
        .setQuote(options.hasNoQuotes || isCopy ? null : Character.valueOf('"'))
        .setIgnoreEmptyLines(false)
        .setIgnoreSurroundingSpaces(!isCopy)
        .get()
        .parse(text);
  }

  /** A record's cells, less the empty ones that runs of spaces make. */
  static List<String> cells(CSVRecord record, char separator) {
    return separator == ' ' ? record.stream().filter(s -> !s.isEmpty()).toList() : record.toList();
  }

  /** The number of cells up to the last one that holds anything. */
  static int filledWidth(List<String> cells) {
    int width = cells.size();
    while (width > 0 && cells.get(width - 1).isBlank()) {
      width--;
    }
    return width == 1 && TextInput.isCodeFence(cells.getFirst()) ? 0 : width;
  }

  private boolean isMostlyNumbers() {
    return !hasHeader
        && score > 0
        && !sample.isEmpty()
        && (names.isEmpty() || most(sample.getFirst(), CsvColumn::isNumber));
  }

  static <T> boolean most(List<T> items, Predicate<? super T> test) {
    return 2 * items.stream().filter(test).count() > items.size();
  }

  private int width() {
    return names.isEmpty() && !sample.isEmpty() ? sample.getFirst().size() : names.size();
  }

  private static List<List<String>> sample(
      TextInput text, char separator, int chars, ReadOptions options) throws IOException {
    List<List<String>> records = new ArrayList<>();
    try (CSVParser parser = parser(Reader.of(text.head()), separator, options)) {
      for (CSVRecord record : parser) {
        records.add(cells(record, separator));
        if (records.size() == SAMPLE_RECORDS || record.getCharacterPosition() > chars) {
          break;
        }
      }
    } catch (UncheckedIOException _) {
      // The wrong separator, or a fault that the real pass will report with its line.
      return records;
    }
    if (!text.isHeadWhole() && records.size() > 1) {
      records.removeLast();
    }
    return records;
  }

  private static CsvLayout of(char separator, List<List<String>> records, ReadOptions options) {
    if (!options.columns.isEmpty()) {
      return new Headerless(separator, records, 0).named(options);
    }
    List<List<String>> top = records.subList(0, Math.min(records.size(), MAX_TITLE_RECORDS));
    int usualWidth = usualWidth(top);
    int header = -1;
    int score = 0;
    boolean hasTitle = false;
    for (int i = 0; i < top.size(); i++) {
      List<String> cells = top.get(i);
      if (filledWidth(cells) == 0 || isComment(cells, separator)) {
        continue;
      }
      int evidence = ColumnNames.evidenceOfHeader(names(cells), options);
      // Lines of spaced numbers also occur inside quoted vectors, as NumPy wraps them.
      boolean mayBeFirstRow = header < 0 && !(hasTitle && separator == ' ');
      boolean isFullRow = separator != ' ' && filledWidth(cells) >= usualWidth;
      if (mayBeFirstRow
          && ((evidence == 0 && isNumeric(cells, !hasTitle))
              || (isFullRow && isData(i, evidence, top)))) {
        return new Headerless(separator, records, i).guessed(options);
      }
      boolean isBetter =
          header < 0
              ? evidence > 0 || filledWidth(cells) >= usualWidth
              : outranks(cells, evidence, top.get(header), score)
                  && !Headerless.hasValues(cells)
                  && !Headerless.hasFractions(cells);
      if (isBetter) {
        header = i;
        score = evidence;
      }
      hasTitle = true;
    }
    if (header < 0) {
      return new CsvLayout(separator, List.of(), false, 0, List.of(), -1, "", false);
    }
    List<String> names = names(records.get(header));
    List<List<String>> sample = rowsFrom(header + 1, records, names);
    boolean isDoubtful = couldBeARecord(names, sample, options);
    boolean stops = isDoubtful && sample.stream().noneMatch(Headerless::hasFractions);
    String doubt =
        stops
            ? "the first row could be a header or a record; for a record pass names, as in"
                + " --columns id,vector, and for a header name the column of ids with"
                + " --id-column, or '' for none"
            : isDoubtful
                ? "the first row is read as a header; if it is a record, pass --columns"
                : "";
    return new CsvLayout(separator, names, true, header + 1, sample, score, doubt, stops);
  }

  private static boolean isData(int row, int evidence, List<List<String>> top) {
    List<String> cells = top.get(row);
    boolean isLikeNext = row + 1 == top.size() || most(top.get(row + 1), CsvColumn::isNumber);
    // Numbers can also name columns, but then they are in order, or the vectors are in cells below.
    return Headerless.hasValues(cells)
        || (evidence == 0
            && (Headerless.hasFractions(cells)
                || (isLikeNext && Headerless.hasNumbersInNoOrder(cells)))
            && top.stream().noneMatch(Headerless::hasValues));
  }

  /** {@code tea,0,1,2} may be a record as well as a header. A long count is taken for a header. */
  private static boolean couldBeARecord(
      List<String> names, List<List<String>> sample, ReadOptions options) {
    List<String> run = ColumnNames.numbered(names).getOrDefault("", List.of());
    return !run.isEmpty()
        && run.size() <= MAX_CHANCE_COUNT
        && options.idColumn == null
        && ColumnNames.evidenceOfHeader(names.stream().filter(not(run::contains)).toList(), options)
            == 0
        && !ColumnNames.isIndex(names.getFirst())
        && sample.stream().noneMatch(Headerless::hasValues);
  }

  /** The records from {@code start} on that have a cell for each name. */
  static List<List<String>> rowsFrom(int start, List<List<String>> records, List<String> names) {
    return records.stream()
        .skip(start)
        .filter(cells -> cells.size() >= names.size())
        .filter(cells -> filledWidth(cells) > 0 && filledWidth(cells) <= names.size())
        .toList();
  }

  static boolean isSplitWrongly(List<String> cells) {
    return cells.stream().anyMatch(cell -> cell.matches("(?s).*[;|\\t].*"));
  }

  /** Whether a later row is the better header. One known name is too few: "text" may be a value. */
  private static boolean outranks(List<String> cells, int evidence, List<String> above, int score) {
    boolean isFuller = filledWidth(cells) > filledWidth(above) || filled(cells) > filled(above) + 1;
    return evidence > 1
        ? evidence > score || (evidence == score && isFuller)
        : evidence > score && isFuller;
  }

  /** As {@code numpy.savetxt} writes its header. */
  private static boolean isComment(List<String> cells, char separator) {
    return cells.getFirst().startsWith("# ") || (separator == ' ' && cells.getFirst().equals("#"));
  }

  /**
   * Whether this is a row of numbers, or if {@code mayBeDamaged}, of fractions for the most part.
   */
  private static boolean isNumeric(List<String> record, boolean mayBeDamaged) {
    List<String> cells = record.subList(0, filledWidth(record));
    List<String> numbers = cells.stream().filter(CsvColumn::isNumber).toList();
    boolean hasFraction = numbers.stream().anyMatch(cell -> cell.matches(".*[.,].*"));
    return numbers.size() > 1
        && (numbers.size() == cells.size()
            || (mayBeDamaged
                && !isSplitWrongly(cells)
                && hasFraction
                && 2 * numbers.size() > cells.size()));
  }

  /** A record as a header. Columns without a name get the one that pandas would give them. */
  static List<String> names(List<String> cells) {
    return IntStream.range(0, filledWidth(cells))
        .mapToObj(i -> name(cells.get(i)).isEmpty() ? "Unnamed: " + i : name(cells.get(i)))
        .toList();
  }

  private static String name(String cell) {
    return TextInput.withoutMark(cell).replace('\u00a0', ' ').strip();
  }

  private static long filled(List<String> cells) {
    return cells.stream().filter(cell -> !cell.isBlank()).count();
  }

  /** The median, which a few titles above the table do not move. */
  static int usualWidth(List<List<String>> records) {
    int[] widths =
        records.stream().mapToInt(CsvLayout::filledWidth).filter(w -> w > 0).sorted().toArray();
    return widths.length == 0 ? 0 : widths[widths.length / 2];
  }
}
