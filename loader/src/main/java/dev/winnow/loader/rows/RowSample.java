package dev.winnow.loader.rows;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The first rows of a file, from which its columns are chosen. JSON rows differ in their keys. */
final class RowSample {

  private final List<Map<String, Object>> rows;
  private final Map<String, Object> columns = new LinkedHashMap<>();
  private final Map<FieldPath, Object> leaves = new LinkedHashMap<>();

  private final @Nullable String tokenColumn;

  RowSample(List<Map<String, Object>> rows, ReadOptions options) {

    this.rows = rows;
    for (Map<String, Object> row : rows) {
      row.forEach(
          (name, value) -> {
            if (Values.raw(columns.get(name)) == null) {
              columns.put(name, value);
            }
          });
      FieldPath.leaves(row).forEach(leaves::putIfAbsent);
    }
    columns.keySet().removeIf(name -> options.skips(name) || name.equals(Row.REFUSAL_KEY));
    tokenColumn = columns.keySet().stream().filter(options::holdsTokens).findFirst().orElse(null);
    columns.remove(tokenColumn);
    leaves.keySet().removeIf(path -> !columns.containsKey(path.column()));
  }

  /** The column of token vectors, if there is one. No other method shows it. */
  @Nullable String tokenColumn() {
    return tokenColumn;
  }

  /** The top-level names. */
  List<String> columns() {
    return List.copyOf(columns.keySet());
  }

  /** The paths of all values below the top level. */
  Stream<FieldPath> nested() {
    return leaves.keySet().stream().filter(FieldPath::isNested);
  }

  /** The first value at {@code path} that is not missing. */
  @Nullable Object first(FieldPath path) {
    return path.isNested() ? leaves.get(path) : columns.get(path.column());
  }

  /** The values at {@code path} that are not missing. */
  List<Object> values(FieldPath path) {
    return rows.stream().map(row -> Values.raw(path.get(row))).filter(Objects::nonNull).toList();
  }

  /** Whether the column holds objects and nothing else. */
  boolean isObject(String column) {
    return !leaves.containsKey(FieldPath.of(column)) && Values.raw(columns.get(column)) != null;
  }

  /** Whether every row has a string or an integer at {@code path}, and no two have the same. */
  boolean isKey(FieldPath path) {
    return values(path).stream()
            .filter(value -> value instanceof String || value.toString().matches("-?\\d+"))
            .distinct()
            .count()
        == rows.size();
  }

  /** The nested values that a flag names: by their whole path, or else by its end. */
  List<FieldPath> named(String given) {
    String wanted = spelling(FieldPath.parse(given));
    List<FieldPath> whole = nested().filter(path -> spelling(path).equals(wanted)).toList();
    return whole.isEmpty()
        ? nested().filter(path -> spelling(path).endsWith("." + wanted)).toList()
        : whole;
  }

  private static String spelling(FieldPath path) {
    return path.toString().replace(".0.", ".").toLowerCase(Locale.ROOT);
  }

  BadInputException ambiguous(String part, Collection<?> choices) {
    List<String> names = choices.stream().map(String::valueOf).toList();
    return new BadInputException(
        "the %s could be any of %s; choose with --%s-column", part, Values.list(names), part);
  }

  BadInputException missing(String cause) {
    List<String> names =
        Stream.concat(
                columns().stream().filter(name -> !isObject(name)), nested().map(String::valueOf))
            .toList();
    return new BadInputException(cause + " (columns: " + Values.list(names) + ")");
  }
}
