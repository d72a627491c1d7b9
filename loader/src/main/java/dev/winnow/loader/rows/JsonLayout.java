package dev.winnow.loader.rows;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where the rows are in a JSON object that is not itself a row. An object with an id, a text or a
 * vector of its own is a row. In any other, the rows are wherever the vectors are:
 *
 * <pre>
 * {"result": {"points": [row, row]}}           the items of a list
 * {"a": row, "b": row}, {"a": [0.1, 0.2], …}   the values of an object, under their ids
 * {"ids": ["a", "b"], "vectors": [[…], […]]}   columns side by side
 * </pre>
 *
 * @param path leads to the list or the object of rows, or to the object that has the columns
 */
record JsonLayout(FieldPath path, boolean isByColumn) {
  private static final FieldPath ROOT = new FieldPath(List.of());
  private static final int SAMPLE_ITEMS = 32;
  private static final int MAX_DEPTH = 6;

  /** Keys can be any word, and "december" is not a name for embeddings. */
  private static final Pattern VECTOR_NAME =
      Pattern.compile("(?i)vector|embedding|(?<![a-z])(vec|emb)");

  /**
   * Judges a file's first top-level values. Returns null if they are rows.
   *
   * @param isPartial whether there is only the start of the first value
   * @throws BadInputException if the rows could be in several places
   */
  static @Nullable JsonLayout find(List<?> values, boolean isPartial, ReadOptions options) {
    if (values.isEmpty() || !(values.getFirst() instanceof Map<?, ?> first)) {
      return null;
    }
    if (options.dataset != null) {
      return new JsonLayout(FieldPath.parse(options.dataset), false);
    }
    Search named = new Search(options, true);
    Search search = named.holdsAVector("", first, 0) ? named : new Search(options, false);
    // A few long lists at the start of a file are more likely to be columns than vectors.
    int leastEntries = isPartial ? 8 : values.size() > 1 ? 1 : 2;
    List<JsonLayout> found =
        search.isKeyedVectors(first, leastEntries)
            ? List.of(new JsonLayout(ROOT, false))
            : search.in(first, ROOT);
    if (found.size() > 1) {
      throw new BadInputException(
          "the rows could be in any of %s; choose with --dataset",
          Values.list(found.stream().map(f -> f.path.toString()).toList()));
    }
    return found.isEmpty() || found.getFirst().isPartOfEachRow(values) ? null : found.getFirst();
  }

  /** A list that always has one item, or keys that recur, describe one row and not many. */
  private boolean isPartOfEachRow(List<?> values) {
    if (values.size() < 2) {
      return false;
    }
    Object first = in(values.getFirst());
    if (first instanceof List) {
      return values.stream().noneMatch(value -> in(value) instanceof List<?> l && l.size() > 1);
    }
    Set<?> ids = ids(first);
    return !Collections.disjoint(ids, ids(in(values.get(1))));
  }

  private Set<?> ids(@Nullable Object rows) {
    if (!(rows instanceof Map<?, ?> map)) {
      return Set.of();
    }
    return isByColumn ? JsonColumns.keysOfVectors(map) : map.keySet();
  }

  /** What {@link #path} leads to in a top-level value, or null. */
  @Nullable Object in(@Nullable Object value) {
    for (String key : path.keys()) {
      value = value instanceof Map<?, ?> map ? map.get(key) : null;
    }
    return value;
  }

  /** The names of the fields beside the way to the rows. */
  List<String> passedOver(@Nullable Object value) {
    List<String> names = new ArrayList<>();
    for (String key : path.keys()) {
      if (value instanceof Map<?, ?> map) {
        names(map).stream().filter(name -> !name.equals(key)).forEach(names::add);
        value = map.get(key);
      }
    }
    return names;
  }

  static List<String> names(Map<?, ?> object) {
    return object.keySet().stream().map(String::valueOf).toList();
  }

  static boolean isNumbers(@Nullable Object value) {
    return value instanceof List<?> list && list.size() > 1 && most(list, JsonLayout::isNumber);
  }

  private static boolean isNumber(Object item) {
    return item instanceof Number
        || (item instanceof String text && text.contains(".") && CsvColumn.isNumber(text));
  }

  /** Whether the test holds for most of the first items that are not null. */
  static boolean most(Collection<?> items, Predicate<Object> test) {
    return CsvLayout.most(
        items.stream().filter(Objects::nonNull).limit(SAMPLE_ITEMS).toList(), test);
  }

  /**
   * One walk down an object.
   *
   * @param needsName whether numbers count as a vector only under a name such as {@code embedding}
   */
  private record Search(ReadOptions options, boolean needsName) {
    List<JsonLayout> in(Map<?, ?> object, FieldPath path) {
      if (path.keys().size() > MAX_DEPTH
          || object.entrySet().stream().anyMatch(e -> isVector("" + e.getKey(), e.getValue()))) {
        return List.of();
      }
      List<?> idsAndTexts = idsAndTexts(object);
      boolean isRow =
          idsAndTexts.stream().anyMatch(v -> v instanceof String || v instanceof Number);
      if (hasColumns(object, idsAndTexts, isRow)) {
        return List.of(new JsonLayout(path, true));
      }
      if (isRow) {
        return List.of();
      }
      if (isKeyedRows(object, path)) {
        return List.of(new JsonLayout(path, false));
      }
      // Rows found further down would lose the ids or texts that are listed here.
      boolean mayDescend = idsAndTexts.stream().noneMatch(value -> value instanceof List);
      List<JsonLayout> found = new ArrayList<>();
      object.forEach(
          (key, value) -> {
            FieldPath child = path.child("" + key);
            if (value instanceof List<?> list
                && most(list, item -> item instanceof Map && holdsAVector("" + key, item, 0))) {
              found.add(new JsonLayout(child, false));
            } else if (value instanceof Map<?, ?> inner && mayDescend) {
              found.addAll(in(inner, child));
            }
          });
      return found;
    }

    private List<?> idsAndTexts(Map<?, ?> object) {
      return object.entrySet().stream()
          .filter(field -> ColumnNames.isIdOrText("" + field.getKey(), options))
          .map(Map.Entry::getValue)
          .toList();
    }

    private boolean hasColumns(Map<?, ?> object, List<?> idsAndTexts, boolean isRow) {
      for (Map.Entry<?, ?> field : object.entrySet()) {
        String name = "" + field.getKey();
        if (field.getValue() instanceof List<?> list && most(list, item -> isVector(name, item))) {
          boolean isDescribed =
              idsAndTexts.stream().anyMatch(v -> v instanceof List<?> l && l.size() == list.size());
          if (isDescribed || (!isRow && list.size() > 1)) {
            return true;
          }
        } else if (field.getValue() instanceof Map<?, ?> map
            && !isRow
            && (!needsName || isNamed(name))
            && isKeyedVectors(map, name.endsWith("_dict") || map.containsKey("0") ? 1 : 2)) {
          return true;
        }
      }
      return !isRow && JsonColumns.isSplit(object);
    }

    boolean isKeyedVectors(Map<?, ?> object, int leastEntries) {
      Collection<?> values = object.values();
      if (object.size() < leastEntries
          || !values.stream().allMatch(value -> value == null || value instanceof List)
          || !most(values, JsonLayout::isNumbers)) {
        return false;
      }
      List<String> names = names(object);
      if (options.vectorColumn != null && names.stream().anyMatch(this::isGiven)) {
        return false;
      }
      // A dictionary of words may well have the word "vector".
      boolean hasColumnNames = 2 * names.stream().filter(this::isNamed).count() >= names.size();
      List<Integer> lengths =
          values.stream()
              .map(value -> value instanceof List<?> list ? list.size() : 0)
              .limit(SAMPLE_ITEMS)
              .toList();
      return !hasColumnNames
          && lengths.stream().anyMatch(n -> 2 * Collections.frequency(lengths, n) > lengths.size());
    }

    private boolean isKeyedRows(Map<?, ?> object, FieldPath path) {
      return object.values().stream().allMatch(value -> value == null || value instanceof Map)
          && !most(object.keySet(), key -> isNamed("" + key) || ColumnNames.isWrapper("" + key))
          && most(
              object.values(),
              row -> holdsAVector("", row, 0) && in((Map<?, ?>) row, path.child("")).isEmpty());
    }

    /**
     * Whether there is a vector at any depth. A vector's name also applies to the values below it.
     */
    boolean holdsAVector(String name, @Nullable Object value, int depth) {
      if (isVector(name, value)) {
        return true;
      }
      if (depth > 2 * MAX_DEPTH) {
        return false;
      }
      return switch (value) {
        case Map<?, ?> map ->
            map.entrySet().stream()
                .anyMatch(
                    field ->
                        holdsAVector(
                            isNamed(name) ? name : "" + field.getKey(),
                            field.getValue(),
                            depth + 1));
        case List<?> list ->
            list.stream().limit(SAMPLE_ITEMS).anyMatch(item -> holdsAVector(name, item, depth + 1));
        case null, default -> false;
      };
    }

    private boolean isVector(String name, @Nullable Object value) {
      if (options.holdsTokens(name) && value instanceof List<?> rows) {
        return rows.isEmpty()
            || rows.getFirst() instanceof String
            || (rows.getFirst() instanceof List<?> row && most(row, Number.class::isInstance));
      }
      if (isNamed(name)) {
        return isNumbers(value) || (value instanceof String s && Vectors.isPrintedVector(s));
      }
      return !needsName && isNumbers(value) && Vectors.looksLikeVector(value, false);
    }

    private boolean isNamed(String name) {
      return VECTOR_NAME.matcher(name).find()
          || ColumnNames.isAmong(name, ColumnNames.vector(options.role))
          || isGiven(name);
    }

    private boolean isGiven(String name) {
      return options.vectorColumn != null
          && FieldPath.parse(options.vectorColumn).keys().stream().anyMatch(name::equalsIgnoreCase);
    }
  }
}
