package dev.winnow.loader.rows;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns an object of columns into rows. A column is a list, or an object with ids for keys. */
final class JsonColumns {
  /** What stores save beside their columns, and which can pass for one. */
  private static final Set<String> BOOKKEEPING = Set.of("included", "text_id_to_ref_doc_id");

  private final Map<String, IntFunction<@Nullable Object>> columns = new LinkedHashMap<>();
  private final List<String> leftOut = new ArrayList<>();

  private JsonColumns() {}

  /** Whether the names are in one list and the rows in another, as with pandas' orient='split'. */
  static boolean isSplit(Map<?, ?> object) {
    return object.get("columns") instanceof List<?> names
        && object.get("data") instanceof List<?> rows
        && JsonLayout.most(rows, row -> row instanceof List<?> l && l.size() == names.size());
  }

  /** The ids, if the vectors are kept under them. */
  static Set<?> keysOfVectors(Map<?, ?> object) {
    return object.get(vectorColumn(object)) instanceof Map<?, ?> map ? map.keySet() : Set.of();
  }

  private static String vectorColumn(Map<?, ?> object) {
    List<String> names =
        JsonLayout.names(object).stream()
            .filter(name -> holdsVectors(name, object.get(name)))
            .toList();
    return names.stream()
        .filter(ColumnNames::suggestsVectors)
        .findFirst()
        .orElse(names.isEmpty() ? "" : names.getFirst());
  }

  private static boolean holdsVectors(String name, @Nullable Object column) {
    Collection<?> values =
        column instanceof Map<?, ?> map
            ? map.values()
            : column instanceof List<?> list ? list : List.of();
    return JsonLayout.most(
        values,
        value ->
            JsonLayout.isNumbers(value)
                || (name.equalsIgnoreCase(TokenRows.FIELD) && value instanceof List)
                || (ColumnNames.suggestsVectors(name)
                    && value instanceof String text
                    && Vectors.isPrintedVector(text)));
  }

  /**
   * Returns the rows, and tells {@code onLeftOut} of the fields that are not columns.
   *
   * @throws BadInputException if the columns differ in length
   */
  static Iterator<?> rows(Map<?, ?> object, Consumer<List<String>> onLeftOut) {
    JsonColumns table = new JsonColumns();
    int count =
        isSplit(object)
            ? table.addSplit(object)
            : switch (object.get(vectorColumn(object))) {
              case Map<?, ?> vectors -> table.addKeyed(object, JsonLayout.names(vectors));
              case List<?> vectors -> table.addLists(object, vectors.size());
              case null, default -> 0;
            };
    onLeftOut.accept(table.leftOut);
    return IntStream.range(0, count).mapToObj(table::row).iterator();
  }

  private int addSplit(Map<?, ?> object) {
    if (!(object.get("columns") instanceof List<?> names)
        || !(object.get("data") instanceof List<?> rows)) {
      return 0;
    }
    for (int c = 0; c < names.size(); c++) {
      int column = c;
      columns.put(
          String.valueOf(names.get(c)),
          i -> rows.get(i) instanceof List<?> l && l.size() == names.size() ? l.get(column) : null);
    }
    if (object.get("index") instanceof List<?> index && index.size() == rows.size()) {
      columns.put(ColumnNames.INDEX, index::get);
    }
    return rows.size();
  }

  private int addKeyed(Map<?, ?> object, List<String> ids) {
    for (String name : JsonLayout.names(object)) {
      if (!BOOKKEEPING.contains(name)
          && object.get(name) instanceof Map<?, ?> column
          && ids.stream().anyMatch(column::containsKey)) {
        columns.put(name.replaceFirst("_dict$", ""), i -> column.get(ids.get(i)));
      } else {
        leftOut.add(name);
      }
    }
    if (ColumnNames.find(columns.keySet(), null, ColumnNames.ID).isEmpty()) {
      columns.put(ids.getFirst().equals("0") ? ColumnNames.INDEX : "id", ids::get);
    }
    return ids.size();
  }

  private int addLists(Map<?, ?> object, int count) {
    for (String name : JsonLayout.names(object)) {
      if (BOOKKEEPING.contains(name) || !(object.get(name) instanceof List<?> column)) {
        leftOut.add(name);
      } else if (column.size() == count) {
        columns.put(name.equals("payloads") ? "payload" : name, column::get);
      } else if (column.isEmpty() || !isEssential(name, column)) {
        leftOut.add(name);
      } else {
        throw new BadInputException(
            "%s has %d items and %s has %d; give each vector one, or load one list with --dataset",
            Values.show(name), column.size(), Values.show(vectorColumn(object)), count);
      }
    }
    return count;
  }

  private static boolean isEssential(String name, List<?> column) {
    return ColumnNames.isAmong(name, ColumnNames.ID)
        || ColumnNames.isAmong(name, ColumnNames.TEXT)
        || ColumnNames.isContainer(name)
        || holdsVectors(name, column);
  }

  private Map<String, @Nullable Object> row(int index) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    columns.forEach((name, column) -> row.put(name, column.apply(index)));
    return row;
  }
}
