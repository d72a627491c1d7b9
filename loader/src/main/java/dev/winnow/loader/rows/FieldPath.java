package dev.winnow.loader.rows;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The way to a value at any depth of a row. It leads through objects, through strings that spell an
 * object, and, by the key {@code 0}, through a list of one object.
 */
record FieldPath(List<String> keys) {
  private static final String ONLY_ITEM = "0";
  private static final int MAX_DEPTH = 10;

  static FieldPath of(String column) {
    return new FieldPath(List.of(column));
  }

  /** Reads a path as a flag spells it: {@code a.b}, {@code a.0.b} or {@code a[0].b}. */
  static FieldPath parse(String dotted) {
    return new FieldPath(List.of(dotted.replace("[0]", ".0").split("\\.", -1)));
  }

  /** Every value in {@code row} that has no fields of its own. */
  static Map<FieldPath, Object> leaves(Map<?, ?> row) {
    Map<FieldPath, Object> leaves = new LinkedHashMap<>();
    new FieldPath(List.of()).collect(row, leaves);
    return leaves;
  }

  private void collect(Map<?, ?> object, Map<FieldPath, Object> leaves) {
    object.forEach(
        (key, value) -> {
          FieldPath path = child(String.valueOf(key));
          Map<String, Object> inner = keys.size() < MAX_DEPTH ? fields(value) : null;
          if (inner != null) {
            path.collect(inner, leaves);
          } else if (Values.raw(value) != null) {
            leaves.put(path, value);
          }
        });
  }

  /** The fields of an object, or of a string that spells one. Null for any other value. */
  @SuppressWarnings("unchecked") // Every source makes maps with strings for keys.
  static @Nullable Map<String, Object> object(@Nullable Object value) {
    Object raw = Values.raw(value);
    Object parsed =
        raw instanceof String text && text.startsWith("{") ? JsonTree.parseLiteral(text) : raw;
    return parsed instanceof Map<?, ?> map ? (Map<String, Object>) map : null;
  }

  /** As {@link #object}, and takes a list of one object for an object with the key {@code 0}. */
  static @Nullable Map<String, Object> fields(@Nullable Object value) {
    if (value instanceof List<?> list && list.size() == 1 && list.getFirst() instanceof Map) {
      return new LinkedHashMap<>(Map.of(ONLY_ITEM, list.getFirst()));
    }
    return object(value);
  }

  FieldPath child(String key) {
    List<String> longer = new ArrayList<>(keys);
    longer.add(key);
    return new FieldPath(List.copyOf(longer));
  }

  FieldPath parent() {
    return new FieldPath(keys.subList(0, keys.size() - 1));
  }

  /** The top-level column that the path starts at. */
  String column() {
    return keys.getFirst();
  }

  String last() {
    return keys.getLast();
  }

  boolean isNested() {
    return keys.size() > 1;
  }

  boolean crossesAList() {
    return keys.contains(ONLY_ITEM);
  }

  boolean startsWith(FieldPath other) {
    return keys.size() >= other.keys.size()
        && keys.subList(0, other.keys.size()).equals(other.keys);
  }

  /** The value, or null. If a list on the way has several items, that list. */
  @Nullable Object get(Map<String, Object> row) {
    Object value = row.get(column());
    for (String key : keys.subList(1, keys.size())) {
      Map<String, Object> fields = fields(value);
      if (fields == null) {
        return key.equals(ONLY_ITEM) && value instanceof List ? value : null;
      }
      value = fields.get(key);
    }
    return value;
  }

  /** Removes the value, in any letter case, and the objects that this leaves empty. */
  void remove(Map<String, Object> row) {
    String key =
        row.containsKey(column())
            ? column()
            : row.keySet().stream().filter(column()::equalsIgnoreCase).findFirst().orElse(column());
    Object value = row.get(key);
    Map<String, Object> inner = isNested() ? fields(value) : null;
    if (inner != null) {
      new FieldPath(keys.subList(1, keys.size())).remove(inner);
      row.put(key, value instanceof List ? new ArrayList<>(inner.values()) : inner);
    }
    if (!isNested() || (inner != null && inner.isEmpty())) {
      row.remove(key);
    }
  }

  @Override
  public String toString() {
    return String.join(".", keys);
  }
}
