package dev.winnow.loadgen;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A table with one line for each row, defined column by column. */
public final class Table<T> {
  private final List<T> rows;

  /** Each column's heading, followed by its cells. */
  private final List<List<String>> columns = new ArrayList<>();

  public Table(List<T> rows) {
    this.rows = rows;
  }

  /** Adds a column. A double is shown to three digits, and null as an empty cell. */
  public Table<T> column(String heading, Function<T, @Nullable Object> cell) {
    List<String> column = new ArrayList<>(List.of(heading));
    for (T row : rows) {
      Object value = cell.apply(row);
      column.add(value instanceof Double d ? Text.number(d) : Objects.toString(value, ""));
    }
    columns.add(column);
    return this;
  }

  /** Markdown that is also aligned for a terminal, or nothing if there are no rows. */
  public String markdown(String caption) {
    List<StringBuilder> lines = new ArrayList<>();
    for (int line = 0; line <= rows.size(); line++) {
      lines.add(new StringBuilder("|"));
    }
    StringBuilder rule = new StringBuilder("|");
    for (List<String> column : columns) {
      int width = column.stream().mapToInt(String::length).max().orElseThrow();
      rule.repeat('-', width + 2).append('|');
      for (int line = 0; line < lines.size(); line++) {
        lines.get(line).append(Text.format(" %-" + width + "s |", column.get(line)));
      }
    }
    lines.add(1, rule);
    return rows.isEmpty() ? "" : caption + "\n\n" + String.join("\n", lines) + "\n\n";
  }

  public String html() {
    StringBuilder html = new StringBuilder("<table>\n");
    for (int line = 0; line <= rows.size(); line++) {
      html.append("<tr>");
      for (List<String> column : columns) {
        html.append(Text.element(line == 0 ? "th" : "td", column.get(line)));
      }
    }
    return html.append("</table>\n").toString();
  }
}
