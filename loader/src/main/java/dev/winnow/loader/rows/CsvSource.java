package dev.winnow.loader.rows;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** Delimited text. Each value is a {@link CsvColumn.Cell}, since "007" depends on its use. */
final class CsvSource extends Source {
  private static final Pattern TOTAL = Pattern.compile("(?i)(grand )?totals?:?|sum");

  private static final Pattern LABEL = Pattern.compile("(?i)(label|name|title|word)s?");

  private final TextInput text;
  private final Consumer<String> notes;
  private final CsvLayout layout;
  private final List<CsvColumn> columns;
  private final CSVParser parser;
  private final Iterator<CSVRecord> records;
  private final @Nullable Boolean hasEscapes;

  /** The column of ids that are written as floats, or -1. */
  private final int floatIds;

  private boolean hasWarnedOfEscapes;
  private @Nullable Place totalsRow;

  static Source open(TextInput text, ReadOptions options) throws IOException {
    boolean mayBeCopy =
        options.hasEscapes == null && (options.separator == null || options.separator == '\t');
    if (mayBeCopy && CopyText.isUsedBy(text)) {
      options.notes.accept(
          text.name() + ": backslashes are read as in PostgreSQL's COPY; --no-escapes keeps them");
      return new CsvSource(text, options.with(CopyText::configure));
    }
    return new CsvSource(text, options);
  }

  private CsvSource(TextInput text, ReadOptions options) throws IOException {
    super(text);
    this.text = text;
    this.hasEscapes = options.hasEscapes;
    this.notes = options.notes;
    this.layout = CsvLayout.detect(text, options);
    this.parser = CsvLayout.parser(text, layout.separator(), options);
    this.records = parser.iterator();
    int titles = -1;
    for (int i = 0; i < layout.recordsBefore(); i++) {
      List<String> cells = nextRecord();
      titles += cells != null && CsvLayout.filledWidth(cells) > 0 ? 1 : 0;
    }
    if (layout.stops()) {
      throw new BadInputException(layout.doubt());
    } else if (!layout.doubt().isEmpty()) {
      notes.accept(text.name() + ": " + layout.doubt());
    }
    if (titles > (layout.hasHeader() ? 0 : -1)) {
      options.notes.accept(
          "%s: the table starts here; what is above is skipped".formatted(place()));
    }
    Set<String> names = new HashSet<>();
    for (String name : layout.names()) {
      try {
        text.checkDecoded(name, place());
      } catch (BadRowException e) {
        // Without its header, no row of the file can be read.
        throw new BadFileException(e.place().toString(), e.reason());
      }
      if (!names.add(name)) {
        throw new BadFileException(
            place().toString(),
            "two columns are called %s; rename one, or add a header if this is not one"
                .formatted(Values.show(name)));
      }
    }
    floatIds = layout.hasHeader() ? -1 : floatIds(layout);
    List<List<String>> sample =
        layout.sample().stream().map(cells -> cells.stream().map(this::plain).toList()).toList();
    columns = CsvColumn.infer(layout, sample, text.name(), options);
  }

  /**
   * For a file of one column whose header could as well be a value, returns the name that its
   * values call for: id or text. Otherwise returns null.
   */
  @Nullable String nameIfHeaderless() {
    if (!layout.hasHeader()
        || layout.score() > 0
        || layout.names().size() != 1
        || LABEL.matcher(layout.names().getFirst()).matches()) {
      return null;
    }
    List<List<String>> rows =
        Stream.concat(Stream.of(layout.names()), layout.sample().stream()).toList();
    return new Headerless(layout.separator(), rows, 0).isId(0) ? "id" : "text";
  }

  private static int floatIds(CsvLayout layout) {
    int at = Math.max(layout.names().indexOf("id"), layout.names().indexOf(ColumnNames.INDEX));
    boolean areFloats =
        at >= 0
            && layout.sample().stream()
                .noneMatch(cells -> Headerless.plainInteger(cells.get(at)).equals(cells.get(at)));
    return areFloats ? at : -1;
  }

  /** A cell without its escapes. {@code \N} is null by default, as the sample may have none. */
  private String plain(String cell) {
    if (cell.equals(CopyText.NULL) && !Boolean.FALSE.equals(hasEscapes)) {
      return "";
    }
    return Boolean.TRUE.equals(hasEscapes) ? CopyText.unescape(cell) : cell;
  }

  private void warnOfEscapes(String cell) {
    if (hasEscapes == null
        && layout.separator() == '\t'
        && !hasWarnedOfEscapes
        && CopyText.hasOnlyEscapes(cell)) {
      hasWarnedOfEscapes = true;
      notes.accept(
          "%s: the backslashes in %s are kept; if they are PostgreSQL's escapes, pass --escapes"
              .formatted(place(), Values.show(cell)));
    }
  }

  @Override
  @Nullable Object next() throws IOException {
    for (List<String> cells = nextRecord(); cells != null; cells = nextRecord()) {
      int width = CsvLayout.filledWidth(cells);
      if (width > 0 && layout.names().isEmpty()) {
        return cells.stream().limit(width).map(columns.getFirst()::coordinate).toList();
      }
      boolean isEndMark = width == 1 && cells.getFirst().equals(CopyText.END);
      if (width > 0 && !isEndMark && !repeatsHeader(cells, width)) {
        totalsRow = TOTAL.matcher(cells.getFirst()).matches() ? place() : null;
        return row(cells, width);
      }
    }
    if (totalsRow != null) {
      notes.accept(totalsRow + ": the last row looks like totals, but was read as a record");
      totalsRow = null;
    }
    return null;
  }

  private @Nullable List<String> nextRecord() throws IOException {
    text.startRow();
    position = text.line + parser.getCurrentLineNumber() + 1;
    try {
      return records.hasNext() ? CsvLayout.cells(records.next(), layout.separator()) : null;
    } catch (UncheckedIOException e) {
      if (!(e.getCause() instanceof CSVException syntax)) {
        throw e;
      }
      throw new BadFileException(
          place().toString(),
          String.valueOf(syntax.getMessage()).contains("EOF")
              ? "the file ends inside a quoted cell: it is cut short, or needs --no-quotes"
              : "text follows a cell's closing quote; double the quotes inside quoted cells, or"
                  + " pass --no-quotes if no cell is quoted");
    }
  }

  /** Files joined with {@code cat} repeat their header. */
  private boolean repeatsHeader(List<String> cells, int width) {
    return width > 1
        && cells.get(width - 1).strip().equals(layout.names().getLast())
        && CsvLayout.names(cells).equals(layout.names());
  }

  private Map<String, Object> row(List<String> cells, int width) throws BadRowException {
    if (width > columns.size() || cells.size() < columns.size()) {
      throw new BadRowException(
          place(),
          "the row has %d cells and the header %d; %s"
              .formatted(
                  cells.size(),
                  columns.size(),
                  width > columns.size()
                      ? "put quotes around a cell that contains the separator"
                      : "it may be cut short"),
          String.join(String.valueOf(layout.separator()), cells));
    }
    Map<String, Object> row = LinkedHashMap.newLinkedHashMap(columns.size());
    for (int i = 0; i < columns.size(); i++) {
      text.checkDecoded(cells.get(i), place());
      warnOfEscapes(cells.get(i));
      String cell = i == floatIds ? Headerless.plainInteger(cells.get(i)) : plain(cells.get(i));
      row.put(layout.names().get(i), new CsvColumn.Cell(cell, columns.get(i)));
    }
    return row;
  }
}
