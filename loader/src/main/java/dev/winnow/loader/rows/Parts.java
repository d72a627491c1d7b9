package dev.winnow.loader.rows;

import dev.winnow.loader.input.BadRowException;
import dev.winnow.loader.input.Place;
import dev.winnow.loader.value.PythonLiteral;
import dev.winnow.loader.value.Values;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row's values, sorted by their use but not yet checked.
 *
 * @param needsId whether the file has ids, so that a row without one is at fault
 * @param others the remaining columns; the map is this row's own
 */
record Parts(
    Place place,
    boolean needsId,
    @Nullable Object id,
    @Nullable Object vector,
    @Nullable Object text,
    Map<String, Object> others) {

  /** Adds the row of a records file that describes this vector. */
  Parts with(Parts record) throws BadRowException {
    Map<String, Object> all = new LinkedHashMap<>(others);
    all.putAll(record.others);
    Parts joined =
        new Parts(
            place,
            needsId || record.needsId,
            record.needsId ? record.id : id,
            vector,
            record.text != null ? record.text : text,
            all);
    if (id != null && record.id != null && !id.toString().equals(record.id.toString())) {
      throw new BadRowException(
          place,
          "the id is %s here and %s in %s; the files must list their rows in the same order"
              .formatted(Values.show(id), Values.show(record.id), record.place),
          joined.content(""));
    }
    return joined;
  }

  /**
   * Checks the values and makes the row.
   *
   * @param defaultId the id to use if the file has none
   * @param described where the id, text and metadata came from
   */
  Row toRow(String defaultId, Place described) throws BadRowException {
    Place blamed = place;
    try {
      float[] values = Values.vector(vector);
      blamed = described;
      return new Row(needsId ? Values.id(id) : defaultId, values, Values.text(text), metadata());
    } catch (IllegalArgumentException e) {
      throw new BadRowException(blamed, String.valueOf(e.getMessage()), content(defaultId));
    }
  }

  private Map<String, Object> metadata() {
    Map<String, Object> metadata = new LinkedHashMap<>();
    others.forEach(
        (name, column) -> {
          try {
            Object value = Values.json(column);
            if (value instanceof String json && Columns.isContainer(name)) {
              value = PythonLiteral.parse(json) instanceof Map<?, ?> map ? Values.json(map) : json;
            }
            if (value instanceof Map<?, ?> fields && Columns.isContainer(name)) {
              fields.forEach((key, field) -> put(metadata, path(String.valueOf(key)), field));
            } else if (value != null) {
              put(metadata, path(name), value);
            }
          } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                "column " + Values.show(name) + ": " + e.getMessage(), e);
          }
        });
    return metadata;
  }

  /** A key may not contain a point, so a column {@code a.b} is nested, where filters find it. */
  private static List<String> path(String name) {
    if (name.indexOf('.') < 0) {
      return List.of(name);
    }
    List<String> path = Arrays.asList(name.split("\\.", -1));
    return path.contains("") ? List.of(name.replace('.', '_')) : path;
  }

  @SuppressWarnings("unchecked") // Values.json makes every map here.
  private static void put(Map<String, Object> into, List<String> path, Object value) {
    String key = path.getFirst();
    if (path.size() == 1) {
      Object earlier = into.putIfAbsent(key, value);
      if (earlier == null || earlier.equals(value)) {
        return;
      }
    } else if (into.computeIfAbsent(key, _ -> new LinkedHashMap<>()) instanceof Map<?, ?> inner) {
      put((Map<String, Object>) inner, path.subList(1, path.size()), value);
      return;
    }
    throw new IllegalArgumentException(
        "another column also sets %s; leave one out with --skip-columns"
            .formatted(Values.show(key)));
  }

  /** The row as it was read, shaped so that it loads once it is mended. */
  private Map<String, @Nullable Object> content(String defaultId) {
    Map<String, @Nullable Object> content = new LinkedHashMap<>();
    content.put("id", needsId ? id : defaultId);
    content.put("vector", vector);
    if (text != null) {
      content.put("text", text);
    }
    others.forEach(
        (name, value) -> {
          try {
            content.putIfAbsent(name, Values.json(value));
          } catch (IllegalArgumentException _) {
            content.putIfAbsent(name, Columns.raw(value));
          }
        });
    return content;
  }
}
