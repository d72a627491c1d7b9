package dev.winnow.loader.rows;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Names the columns of a table that has no header. Only a vector, alone or beside an id, needs no
 * help. For anything else the user is asked, since a wrong guess would store wrong records.
 */
final class Headerless {
  private static final Pattern INTEGER = Pattern.compile("\\d{1,20}");
  private static final Pattern DECIMAL =
      Pattern.compile("-?\\d{1,20}([.,]\\d*)?([eE][-+]?\\d\\d?)?");
  private static final int SAMPLE_ROWS = 100;
  static final String GUESSED = "there is no header; to name the columns, pass --columns";

  /** A column this many times larger than all other values would dominate every distance. */
  private static final int DOMINANT_RATIO = 10;

  private final char separator;
  private final List<List<String>> records;
  private final int start;
  private final int width;
  private final List<List<String>> rows;

  /** The table that starts at record {@code start}. */
  Headerless(char separator, List<List<String>> records, int start) {
    this.separator = separator;
    this.records = records;
    this.start = start;
    List<List<String>> first =
        records.subList(start, Math.min(records.size(), start + SAMPLE_ROWS));
    this.width = CsvLayout.usualWidth(first);
    this.rows = first.stream().filter(cells -> CsvLayout.filledWidth(cells) == width).toList();
  }

  /** Whether a record has what no header has: a vector or a null. */
  static boolean hasValues(List<String> cells) {
    return cells.stream().anyMatch(cell -> cell.equals(CopyText.NULL) || isVector(cell));
  }

  static boolean hasFractions(List<String> cells) {
    return !CsvLayout.isSplitWrongly(cells)
        && cells.stream().filter(Headerless::isFraction).limit(2).count() == 2;
  }

  /** Whether a record is mostly numbers that neither rise nor fall throughout, as years would. */
  static boolean hasNumbersInNoOrder(List<String> cells) {
    double[] numbers =
        cells.stream()
            .filter(DECIMAL.asMatchPredicate())
            .mapToDouble(cell -> Double.parseDouble(cell.replace(',', '.')))
            .toArray();
    return 2 * numbers.length > cells.size()
        && !IntStream.range(1, numbers.length).allMatch(i -> numbers[i] > numbers[i - 1])
        && !IntStream.range(1, numbers.length).allMatch(i -> numbers[i] < numbers[i - 1]);
  }

  private static boolean isVector(String cell) {
    return !CsvColumn.isNumber(cell) && Vectors.isPrintedVector(cell);
  }

  private static boolean isFraction(String cell) {
    return CsvColumn.isNumber(cell)
        && !INTEGER.matcher(plainInteger(cell).replace("-", "")).matches();
  }

  /** Respells {@code 12.0} or {@code 1.20e+01}, as a matrix of floats has its ids, as 12. */
  static String plainInteger(String cell) {
    if (INTEGER.matcher(cell).matches() || !DECIMAL.matcher(cell).matches()) {
      return cell;
    }
    BigDecimal number = new BigDecimal(cell.replace(',', '.'));
    // With a negative scale, the last digits were rounded away.
    boolean isWhole = number.scale() >= 0 && number.stripTrailingZeros().scale() <= 0;
    return isWhole ? number.toBigInteger().toString() : cell;
  }

  /** Takes the user's names. That of the vector stands for as many cells as are left over. */
  CsvLayout named(ReadOptions options) {
    List<String> names = options.columns;
    List<String> vector =
        ColumnNames.find(names, options.vectorColumn, ColumnNames.vector(options.role));
    if (width > names.size() && vector.size() == 1) {
      int at = names.indexOf(vector.getFirst());
      int length = width - names.size() + 1;
      if (IntStream.range(at, at + length).allMatch(i -> most(i, CsvColumn::isNumber))) {
        return layout(spread(names, at, length), 1, "");
      }
    }
    boolean fits = width <= names.size() && CsvLayout.most(rows, row -> row.size() >= names.size());
    return fits
        ? layout(names, 2, "")
        : refusal(
            "the rows have %d cells and --columns names %d".formatted(width, names.size()), -1);
  }

  private static List<String> spread(List<String> names, int at, int length) {
    List<String> all = new ArrayList<>(names.subList(0, at));
    IntStream.range(0, length).forEach(i -> all.add(names.get(at) + "_" + i));
    all.addAll(names.subList(at + 1, names.size()));
    return all;
  }

  /** Judges by the cells alone. */
  CsvLayout guessed(ReadOptions options) {
    List<String> top = records.get(start);
    // A line with the count and the dimensions may come first.
    if (width > 2 && top.size() == 2 && top.getLast().equals("" + width)) {
      return new Headerless(separator, records, start + 1).guessed(options);
    }
    List<Integer> vectors = columnsWhere(Headerless::isVector);
    if (!vectors.isEmpty()) {
      return aroundVector(vectors);
    }
    List<Integer> numbers = columnsWhere(CsvColumn::isNumber);
    // In a short table a column of damaged cells cannot be told from one of words.
    if (numbers.size() == width || columnsWhere(cell -> !CsvColumn.isNumber(cell)).isEmpty()) {
      return options.role == Role.TRUTH || width < 3 ? bare("") : ofNumbers();
    }
    if (separator == ' ') {
      return unnamed(numbers, -1);
    }
    boolean hasId = numbers.size() == width - 1 && !numbers.contains(0) && isId(0);
    return hasId && width > 2 ? idAndNumbers() : unnamed(numbers, 0);
  }

  private CsvLayout aroundVector(List<Integer> vectors) {
    int at = vectors.getFirst();
    // Numbers without brackets may also be cells that another separator would split.
    int score = most(at, cell -> !cell.matches("(?s)[-+.\\d].*[,;| \\t].*")) ? 1 : 0;
    if (width == 1) {
      return layout(List.of("vector"), score, GUESSED);
    }
    if (width > 2 || vectors.size() > 1 || !isId(1 - at)) {
      return unnamed(List.of(vectors.getLast()), score);
    }
    List<String> names = at == 0 ? List.of("vector", idName(1)) : List.of(idName(0), "vector");
    return layout(names, score, GUESSED);
  }

  /** Decides whether the first column of an all-numeric table holds ids or a dimension. */
  private CsvLayout ofNumbers() {
    List<Integer> all = IntStream.range(0, width).boxed().toList();
    List<Integer> fractions =
        all.stream().filter(i -> column(i).stream().anyMatch(Headerless::isFraction)).toList();
    boolean standsOut = 2 * fractions.size() > width;
    List<Integer> surely = standsOut ? fractions : all.subList(1, width);
    double limit = DOMINANT_RATIO * surely.stream().mapToDouble(this::largest).max().orElse(0);
    Set<Integer> inVector = Set.copyOf(surely);
    if (all.stream().anyMatch(i -> i > 0 && !inVector.contains(i) && largest(i) > limit)) {
      return unnamed(fractions, 1);
    }
    double[] first =
        column(0).stream()
            .map(Headerless::plainInteger)
            .filter(INTEGER.asMatchPredicate())
            .mapToDouble(Double::parseDouble)
            .toArray();
    if (fractions.contains(0) || 2 * first.length <= rows.size()) {
      return bare("");
    }
    boolean dominates = largest(0) > limit;
    boolean rises = IntStream.range(1, first.length).allMatch(i -> first[i] > first[i - 1]);
    boolean isLong = first.length > 2;
    if (standsOut && rises && first.length == rows.size() && (isLong || dominates)) {
      return idAndNumbers();
    }
    boolean counts = rises && first[first.length - 1] - first[0] == first.length - 1;
    boolean couldBeIds =
        standsOut
            ? dominates || (first.length > 3 && isId(0))
            : counts && isLong && (dominates || width > 8);
    if (couldBeIds) {
      return refusal(
          "the first column holds integers such as %s, which could be ids or a dimension; pass"
                  .formatted(column(0).getLast())
              + " --columns id,vector or --columns vector",
          1);
    }
    return bare(
        standsOut && isLong
            ? "the first column holds only integers, but is read as a dimension; if it is not one,"
                + " pass --columns id,vector or --columns label,vector"
            : "");
  }

  private double largest(int index) {
    return column(index).stream().mapToDouble(Headerless::magnitude).max().orElse(0);
  }

  private static double magnitude(String cell) {
    return DECIMAL.matcher(cell).matches()
        ? Math.abs(Double.parseDouble(cell.replace(',', '.')))
        : 0;
  }

  private CsvLayout idAndNumbers() {
    return layout(spread(List.of(idName(0), "vector"), 1, width - 1), 1, GUESSED);
  }

  /** Whether the column could hold ids: categories would repeat, and texts would have spaces. */
  boolean isId(int index) {
    List<String> cells = column(index);
    return new HashSet<>(cells).size() == cells.size()
        && cells.stream().noneMatch(cell -> cell.contains(" ") || cell.contains("\n"))
        && !most(index, Headerless::isFraction);
  }

  /** A count from 0 starts again in the next file, so it is named as an index and gives no ids. */
  private String idName(int index) {
    List<String> cells = column(index);
    return IntStream.range(0, cells.size()).allMatch(i -> plainInteger(cells.get(i)).equals("" + i))
        ? ColumnNames.INDEX
        : "id";
  }

  private List<String> column(int index) {
    return rows.stream().map(row -> row.get(index)).toList();
  }

  private boolean most(int index, Predicate<String> test) {
    return CsvLayout.most(column(index), test);
  }

  private List<Integer> columnsWhere(Predicate<String> test) {
    return IntStream.range(0, width).filter(i -> most(i, test)).boxed().toList();
  }

  /** Asks for names, and suggests some in which the last run of {@code vector} is the vector. */
  private CsvLayout unnamed(List<Integer> vector, int score) {
    List<String> names = new ArrayList<>();
    IntStream.range(0, width)
        .forEach(i -> names.add(i < 26 ? "" + (char) ('a' + i) : "column" + i));
    if (!vector.isEmpty()) {
      int from = vector.getLast();
      while (vector.contains(from - 1)) {
        from--;
      }
      names.subList(from, vector.getLast() + 1).clear();
      names.add(from, "vector");
    }
    return refusal(
        "the file has no header; name its columns, as in --columns %s, calling the id 'id' and the text 'text'"
            .formatted(String.join(",", names)),
        score);
  }

  private CsvLayout layout(List<String> names, int score, String doubt) {
    List<List<String>> sample = CsvLayout.rowsFrom(start, records, names);
    return new CsvLayout(separator, names, false, start, sample, score, doubt, false);
  }

  private CsvLayout bare(String doubt) {
    return new CsvLayout(separator, List.of(), false, start, rest(), 1, doubt, false);
  }

  private CsvLayout refusal(String cause, int score) {
    return new CsvLayout(separator, List.of(), false, start, rest(), score, cause, true);
  }

  private List<List<String>> rest() {
    return records.subList(start, records.size());
  }
}
