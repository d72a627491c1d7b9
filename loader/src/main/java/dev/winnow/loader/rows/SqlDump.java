package dev.winnow.loader.rows;

import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lines of one table in a script that {@code pg_dump} wrote: the table that has vectors. */
final class SqlDump extends Reader {
  private static final int SAMPLE_LINES = 32;
  private static final Pattern COPY = Pattern.compile("COPY (.+?) \\((.+)\\) FROM stdin;\\s*");
  private static final Pattern STATEMENT =
      Pattern.compile(
          "-- PostgreSQL database dump|SET \\w+ = .*;|(CREATE TABLE|INSERT INTO) \\S+"
              + " (\\(|VALUES).*|"
              + COPY.pattern());

  private record Copy(String table, List<String> columns, long line) {}

  private final TextInput text;
  private final ReadOptions options;
  private final List<String> tablesSeen = new ArrayList<>();
  private final Queue<String> ahead = new ArrayDeque<>();

  private boolean isInTable;
  private boolean hasEnded;
  private Reader current = Reader.of("");
  private String chosen = "";

  private SqlDump(TextInput text, ReadOptions options) {
    this.text = text;
    this.options = options;
  }

  /** Whether the file starts, after any comments, with a statement of SQL. */
  static boolean isOne(TextInput text) {
    return text.wholeLines()
        .map(String::strip)
        .filter(line -> STATEMENT.matcher(line).matches() || !line.matches("\\s*|--.*|\\\\.*"))
        .limit(1)
        .anyMatch(line -> STATEMENT.matcher(line).matches());
  }

  static Source open(TextInput text, ReadOptions options) throws IOException {
    SqlDump dump = new SqlDump(text, options);
    Copy copy = dump.nextTable();
    if (copy == null) {
      throw new BadInputException(
          dump.tablesSeen.isEmpty()
              ? "the SQL has no COPY statement with data; run pg_dump without --inserts"
              : "%s; choose one of %s with --dataset"
                  .formatted(
                      options.dataset == null
                          ? "no table has vectors"
                          : "no table with rows is called " + Values.show(options.dataset),
                      Values.list(dump.tablesSeen)));
    }
    dump.chosen = copy.table;
    // A section reads ahead, so a second table that is near is known before any row is used.
    TextInput rows = text.section(dump, copy.line);
    if (options.dataset == null && !text.isHeadWhole() && !text.input.shard.isPipe()) {
      // One that is far takes a pass of its own.
      try (Input again = new Input(text.input.shard)) {
        again.decompress();
        SqlDump whole = new SqlDump(TextInput.open(again, options), options);
        whole.chosen = copy.table;
        whole.nextTable();
        whole.transferTo(Writer.nullWriter());
      }
    }
    options.notes.accept(text.name() + ": rows from table " + Values.show(copy.table));
    return CsvSource.open(
        rows, options.with(CopyText::configure).with(o -> o.columns = copy.columns));
  }

  /** Moves into the next table that could be the one to load. */
  private @Nullable Copy nextTable() throws IOException {
    for (String statement; (statement = text.readLine()) != null; ) {
      Matcher match = COPY.matcher(statement);
      if (match.matches()) {
        List<String> columns = List.of(match.group(2).replace("\"", "").split(", ?"));
        Copy copy = new Copy(match.group(1).replace("\"", ""), columns, text.line);
        tablesSeen.add(copy.table);
        isInTable = true;
        for (String row; ahead.size() < SAMPLE_LINES && (row = nextRow()) != null; ) {
          ahead.add(row);
        }
        if (!ahead.isEmpty() && isWanted(copy)) {
          return copy;
        }
        do {
          ahead.clear();
        } while (nextRow() != null);
      }
    }
    return null;
  }

  private boolean isWanted(Copy copy) {
    if (options.dataset != null) {
      return copy.table.equalsIgnoreCase(options.dataset)
          || copy.table.replaceFirst(".*\\.", "").equalsIgnoreCase(options.dataset);
    }
    return !ColumnNames.find(copy.columns, options.vectorColumn, ColumnNames.vector(options.role))
            .isEmpty()
        || ahead.stream()
            .flatMap(row -> Stream.of(row.split("\t", -1)))
            .anyMatch(cell -> cell.matches("[\\[{].*") && Vectors.looksLikeVector(cell, false));
  }

  private @Nullable String nextRow() throws IOException {
    if (!isInTable) {
      return null;
    }
    String row = text.readLine();
    if (row == null) {
      throw new BadFileException(
          text.name() + ", line " + text.line, "the file is cut short inside a table");
    }
    isInTable = !row.strip().equals(CopyText.END);
    return isInTable ? row : null;
  }

  @Override
  public int read(char[] into, int offset, int length) throws IOException {
    int count = current.read(into, offset, length);
    if (count >= 0 || hasEnded) {
      return count;
    }
    String row = ahead.isEmpty() ? nextRow() : ahead.remove();
    if (row != null) {
      current = Reader.of(row + "\n");
      return current.read(into, offset, length);
    }
    hasEnded = true;
    Copy another = nextTable();
    if (another != null) {
      throw new BadInputException(
          "the tables %s both have vectors; choose with --dataset",
          Values.list(List.of(chosen, another.table)));
    }
    return -1;
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
