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
          "-- PostgreSQL database dump|SET \\w+ = .*;|(CREATE TABLE|INSERT INTO) \\S+ (\\(|VALUES).*|"
              + COPY.pattern());

  private record Copy(String table, List<String> columns, long line) {}

  private final TextInput text;
  private final ReadOptions options;
  private final List<String> tablesSeen = new ArrayList<>();
  private final Queue<String> ahead = new ArrayDeque<>();
  private long line;
  private boolean isInTable;
  private boolean hasEnded;
  private Reader current = Reader.of("");
  private String chosen = "";
  private @Nullable BadFileException ambiguity;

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
      throw new BadFileException(
          text.name(),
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
    TextInput rows = text.section(dump, copy.line);
    // The section has read ahead, so a second table that is near is known before any row is used.
    if (dump.ambiguity != null) {
      throw dump.ambiguity;
    }
    options.notes.accept(text.name() + ": rows from table " + Values.show(copy.table));
    return CsvSource.open(
        rows, options.with(CopyText::configure).with(o -> o.columns = copy.columns));
  }

  /** Reads the whole script, and fails if two of its tables could be the one to load. */
  static void checkForOneTable(TextInput text, ReadOptions options) throws IOException {
    SqlDump dump = new SqlDump(text, options);
    Copy first = dump.nextTable();
    if (first != null) {
      dump.chosen = first.table;
      dump.transferTo(Writer.nullWriter());
    }
  }

  /** Moves into the next table that could be the one to load. */
  private @Nullable Copy nextTable() throws IOException {
    for (String statement; (statement = nextLine()) != null; ) {
      Matcher match = COPY.matcher(statement);
      if (match.matches()) {
        List<String> columns = List.of(match.group(2).replace("\"", "").split(", ?"));
        Copy copy = new Copy(match.group(1).replace("\"", ""), columns, line);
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
            .anyMatch(cell -> cell.matches("[\\[{].*") && Values.looksLikeVector(cell, false));
  }

  private @Nullable String nextLine() throws IOException {
    line++;
    return text.readLine();
  }

  private @Nullable String nextRow() throws IOException {
    if (!isInTable) {
      return null;
    }
    String row = nextLine();
    if (row == null) {
      throw new BadFileException(
          Place.line(text.name(), line).toString(), "the file is cut short inside a table");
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
      ambiguity =
          new BadFileException(
              text.name(),
              "the tables %s both have vectors; choose with --dataset"
                  .formatted(Values.list(List.of(chosen, another.table))));
      throw ambiguity;
    }
    return -1;
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
