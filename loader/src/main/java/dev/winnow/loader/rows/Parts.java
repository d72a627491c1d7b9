package dev.winnow.loader.rows;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A row's values, sorted by their use but not yet checked.
 *
 * @param needsId whether the file has ids, so that a row without one is at fault
 * @param others the remaining columns; the map is this row's own
 */
record Parts(
    Place place,
    Shape shape,
    boolean needsId,
    @Nullable Object id,
    @Nullable Object vector,
    @Nullable Object tokens,
    @Nullable Object text,
    Map<String, Object> others) {

  /** How the row is written, which decides how much of it is interpreted. */
  enum Shape {
    FOREIGN,
    /** A line of Winnow's own, whose {@code metadata} is stored as it is. */
    OWN,
    /** An update or a delete in Winnow's bulk format. It need not have a vector. */
    OPERATION
  }

  private static final String METADATA = "metadata";
  private static final Set<String> BULK_FIELDS =
      Set.of("op", "id", "vector", TokenRows.FIELD, "text", METADATA, Row.REFUSAL_KEY);

  /**
   * Whether a JSON row is a bulk line other than an upsert, and not a record that has a field
   * called op. One with a wrong op or field counts too: the server refuses it, where an upsert
   * would replace the record.
   */
  static boolean isOperation(Map<String, Object> row) {
    if (!(row.get("op") instanceof String op) || op.equals("upsert")) {
      return false;
    }
    boolean hasMetadata = row.get(METADATA) instanceof Map;
    boolean isUpdateOrDelete = op.matches("(?i)\\W*(update|delete)\\W*");
    return BULK_FIELDS.containsAll(row.keySet())
        ? isUpdateOrDelete || hasMetadata
        : isUpdateOrDelete && hasMetadata && row.containsKey("id");
  }

  static Parts ofOperation(Map<String, Object> row, Place place) {
    row.remove(Row.REFUSAL_KEY);
    Object id = row.remove("id");
    return new Parts(place, Shape.OPERATION, true, id, row.remove("vector"), null, null, row);
  }

  /** Adds the row of a records file that describes this vector. */
  Parts with(Parts record) throws BadRowException {
    Map<String, Object> all = new LinkedHashMap<>(others);
    all.putAll(record.others);
    Parts joined =
        new Parts(
            place,
            record.others.containsKey(METADATA) ? record.shape : shape,
            needsId || record.needsId,
            record.needsId ? record.id : id,
            vector,
            tokens != null ? tokens : record.tokens,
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
      if (shape == Shape.OPERATION) {
        float[] values = vector == null ? new float[0] : Vectors.vector(vector);
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        // Sent as it was read, a NaN would be stored as the string "NaN".
        fields.putAll(Objects.requireNonNull(FieldPath.object(Values.json(others, true))));
        return new Row(place, false, Values.id(id), values, TokenRows.NONE, null, Map.of(), fields);
      }
      TokenRows rows = TokenRows.of(tokens);
      float[] values = vector == null && !rows.isEmpty() ? new float[0] : Vectors.vector(vector);
      blamed = described;
      String rowId = needsId ? Values.id(id) : defaultId;
      Map<String, Object> metadata = metadata();
      Map<String, @Nullable Object> empty =
          shape == Shape.OWN && metadata.isEmpty() ? Map.of(METADATA, metadata) : Map.of();
      return new Row(place, !needsId, rowId, values, rows, Values.text(text), metadata, empty);
    } catch (IllegalArgumentException e) {
      throw new BadRowException(blamed, String.valueOf(e.getMessage()), content(defaultId));
    }
  }

  private Map<String, Object> metadata() {
    Map<String, Object> own =
        shape == Shape.OWN ? FieldPath.object(Values.json(others.get(METADATA), true)) : null;
    Map<String, Object> metadata = own == null ? new LinkedHashMap<>() : own;
    for (String name : others.keySet()) {
      try {
        Object value = own != null && name.equals(METADATA) ? null : Values.json(others.get(name));
        Map<String, Object> fields = ColumnNames.isContainer(name) ? FieldPath.object(value) : null;
        if (fields != null) {
          fields.forEach((key, field) -> put(metadata, path(key), Values.json(field)));
        } else {
          put(metadata, path(name), value);
        }
      } catch (IllegalArgumentException e) {
        throw new BadInputException("column %s: %s", Values.show(name), e.getMessage());
      }
    }
    return metadata;
  }

  /** A column {@code a.b} is nested, since tables spell the fields of an object so. */
  private static List<String> path(String name) {
    if (name.indexOf('.') < 0) {
      return List.of(name);
    }
    List<String> path = Arrays.asList(name.split("\\.", -1));
    return path.contains("") ? List.of(name.replace('.', '_')) : path;
  }

  @SuppressWarnings("unchecked") // Values.json makes every map here.
  private static void put(Map<String, Object> into, List<String> path, @Nullable Object value) {
    if (value == null) {
      return;
    }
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
    throw new BadInputException(
        "another column also sets %s; leave one out with --skip-columns", Values.show(key));
  }

  /** The row as it was read, shaped so that it loads once it is mended. */
  private Map<String, @Nullable Object> content(String defaultId) {
    Map<String, @Nullable Object> content = new LinkedHashMap<>();
    content.put("id", needsId ? id : defaultId);
    content.put("vector", vector);
    if (tokens != null) {
      content.put(TokenRows.FIELD, tokens);
    }
    if (text != null) {
      content.put("text", text);
    }
    others.forEach(
        (name, value) -> {
          try {
            content.putIfAbsent(name, Values.json(value, shape != Shape.FOREIGN));
          } catch (IllegalArgumentException _) {
            content.putIfAbsent(name, Values.raw(value));
          }
        });
    return content;
  }
}
