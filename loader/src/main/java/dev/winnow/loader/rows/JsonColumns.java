package dev.winnow.loader.rows;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns an object of columns into rows. A column is a list, or an object with ids for keys. */
final class JsonColumns {
  /** What stores save beside their columns, and which can pass for one. */
  private static final Set<String> BOOKKEEPING = Set.of("included", "text_id_to_ref_doc_id");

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
   * Returns the rows, and adds the fields that are not columns to {@code leftOut}.
   *
   * @throws BadInputException if the columns differ in length
   */
  static Iterator<?> rows(Map<?, ?> object, List<String> leftOut) {
    Map<String, List<?>> columns = isSplit(object) ? split(object) : columns(object, leftOut);
    int count = columns.values().stream().mapToInt(List::size).findAny().orElse(0);
    return IntStream.range(0, count).mapToObj(index -> row(columns, index)).iterator();
  }

  private static Map<String, List<?>> split(Map<?, ?> object) {
    Map<String, List<?>> columns = new LinkedHashMap<>();
    if (object.get("columns") instanceof List<?> names
        && object.get("data") instanceof List<?> rows) {
      for (int c = 0; c < names.size(); c++) {
        List<@Nullable Object> cells = new ArrayList<>();
        for (Object row : rows) {
          cells.add(row instanceof List<?> l && l.size() == names.size() ? l.get(c) : null);
        }
        columns.put(String.valueOf(names.get(c)), cells);
      }
      if (object.get("index") instanceof List<?> index && index.size() == rows.size()) {
        columns.put(ColumnNames.INDEX, index);
      }
    }
    return columns;
  }

  /** The columns that are of the same kind as that of the vectors. */
  private static Map<String, List<?>> columns(Map<?, ?> object, List<String> leftOut) {
    Map<String, List<?>> columns = new LinkedHashMap<>();
    String vectors = vectorColumn(object);
    List<?> ids = List.copyOf(keysOfVectors(object));
    int count = object.get(vectors) instanceof List<?> list ? list.size() : -1;
    for (String name : JsonLayout.names(object)) {
      switch (BOOKKEEPING.contains(name) ? null : object.get(name)) {
        case Map<?, ?> column when ids.stream().anyMatch(column::containsKey) ->
            columns.put(name.replaceFirst("_dict$", ""), ids.stream().map(column::get).toList());
        case List<?> column when column.size() == count ->
            columns.put(name.equals("payloads") ? "payload" : name, column);
        case List<?> column when count >= 0 && !column.isEmpty() && isEssential(name, column) ->
            throw new BadInputException(
                "%s has %d items and %s has %d; give each vector one, or load one list with"
                    + " --dataset",
                Values.show(name), column.size(), Values.show(vectors), count);
        case null, default -> leftOut.add(name);
      }
    }
    if (!ids.isEmpty() && ColumnNames.find(columns.keySet(), null, ColumnNames.ID).isEmpty()) {
      columns.put("0".equals(ids.getFirst()) ? ColumnNames.INDEX : "id", ids);
    }
    return columns;
  }

  private static boolean isEssential(String name, List<?> column) {
    return ColumnNames.isAmong(name, ColumnNames.ID)
        || ColumnNames.isAmong(name, ColumnNames.TEXT)
        || ColumnNames.isContainer(name)
        || holdsVectors(name, column);
  }

  private static Map<String, @Nullable Object> row(Map<String, List<?>> columns, int index) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    columns.forEach((name, column) -> row.put(name, column.get(index)));
    return row;
  }
}
