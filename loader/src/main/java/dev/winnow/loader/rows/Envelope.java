package dev.winnow.loader.rows;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The objects that another store or an API wraps around a record's fields, as {@code _source} is in
 * a search hit. An object counts as one if it holds the vector or the text. Their fields become the
 * record's metadata, and the store's own fields beside them are left out.
 */
final class Envelope {
  private static final String METADATA = "metadata";
  private static final String PROPERTIES = "properties";

  private final Set<FieldPath> opened = new LinkedHashSet<>();
  private final Set<String> dropped = new LinkedHashSet<>();
  private final ReadOptions options;

  Envelope(
      List<String> columns,
      @Nullable FieldPath vector,
      @Nullable FieldPath text,
      ReadOptions options) {
    this.options = options;

    if (vector != null && vector.isNested()) {
      open(vector);
      if (text != null) {
        open(text);
      }
      String outer = vector.column();
      if (outer.equals("_source")) {
        columns.stream().filter(name -> name.matches("_(?!source$).*|sort")).forEach(dropped::add);
      } else if (outer.equals("response") && (text == null || !text.column().equals(outer))) {
        dropped.add(outer);
        if (columns.contains("custom_id")) {
          dropped.add("id");
        }
      }
    } else if (text != null
        && text.isNested()
        && (isMetadata(text.column()) || ColumnNames.isAmong(text.column(), ColumnNames.TEXT))) {
      opened.add(FieldPath.of(text.column()));
    }
    // As Weaviate writes a record, with or without a text.
    if (columns.containsAll(List.of("class", PROPERTIES))) {
      opened.add(FieldPath.of(PROPERTIES));
    }
  }

  /** Whether a store keeps under this name what its user gave it as metadata. */
  static boolean isMetadata(String name) {
    return ColumnNames.isContainer(name) || name.equals(PROPERTIES);
  }

  private void open(FieldPath inner) {
    for (FieldPath path = inner.parent(); !path.keys().isEmpty(); path = path.parent()) {
      if (!ColumnNames.isVectorObject(path.last()) && !path.last().equals("_additional")) {
        opened.add(path);
      }
    }
  }

  boolean drops(String column) {
    return dropped.contains(column);
  }

  /** Replaces the envelopes among a row's columns by one column of metadata. */
  void unwrap(Map<String, Object> columns) {
    columns.keySet().removeAll(dropped);
    Map<String, Object> metadata = new LinkedHashMap<>();
    Map<FieldPath, Map<String, Object>> objects = new LinkedHashMap<>();
    for (FieldPath path : opened) {
      Map<String, Object> fields =
          path.isNested() ? null : FieldPath.fields(columns.get(path.column()));
      if (fields != null) {
        columns.remove(path.column());
        objects.put(path, fields);
      }
    }
    if (!objects.isEmpty()) {
      Object own = columns.remove(METADATA);
      if (own != null) {
        lift(new FieldPath(List.of()), Map.of(METADATA, own), columns, metadata);
      }
      objects.forEach((path, fields) -> lift(path, fields, columns, metadata));
      columns.put(METADATA, metadata);
    }
  }

  private void lift(
      FieldPath path,
      Map<String, Object> fields,
      Map<String, Object> columns,
      Map<String, Object> metadata) {
    fields.forEach(
        (name, value) -> {
          FieldPath child = path.child(name);
          Map<String, Object> inner =
              ColumnNames.isContainer(name)
                  ? FieldPath.object(value)
                  : opened.contains(child) ? FieldPath.fields(value) : null;
          if (inner != null) {
            lift(child, inner, columns, metadata);
          } else if (value != null && !options.skips(name)) {
            Object rival = metadata.getOrDefault(name, columns.get(name));
            // Of two fields with one name, the inner one keeps its object's name before it.
            boolean isFree = rival == null || Objects.equals(rival, value) || !child.isNested();
            metadata.put(isFree ? name : path.last() + "." + name, value);
          }
        });
  }
}
