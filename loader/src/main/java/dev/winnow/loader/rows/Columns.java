package dev.winnow.loader.rows;

import dev.winnow.loader.input.BadFileException;
import dev.winnow.loader.input.Place;
import dev.winnow.loader.input.ReadOptions;
import dev.winnow.loader.input.Role;
import dev.winnow.loader.value.ColumnNames;
import dev.winnow.loader.value.CsvColumn;
import dev.winnow.loader.value.Values;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which of one file's columns are the id, the vector and the text. The rest are metadata. */
final class Columns {
  /** Where other stores' exports, and Winnow's, keep the metadata. Their fields are lifted out. */
  private static final Set<String> CONTAINERS = Set.of("metadata", "metadatas", "payload");

  /** What pandas calls an index without a name. */
  private static final Set<String> INDEXES = Set.of("Unnamed: 0", "__index_level_0__");

  /** What a file is expected to hold. */
  enum Content {
    VECTORS,
    /** Vectors, where the columns that options name may be in a records file, or not needed. */
    VECTORS_FIRST,
    RECORDS
  }

  private final String file;
  private final Map<String, Object> sample;
  private final ReadOptions options;
  private final @Nullable String id;
  private final @Nullable String text;
  private final List<String> vector;
  private final Set<String> taken = new HashSet<>();

  /** Chooses from {@code sample}, which has a value, if there is one, for each column. */
  Columns(String file, Map<String, Object> sample, Content content, ReadOptions options)
      throws BadFileException {
    this.file = file;
    this.sample = sample;
    this.options = options;
    List<String> names = sample.keySet().stream().filter(name -> !options.skips(name)).toList();
    boolean isStrict = content != Content.VECTORS_FIRST;
    id = choose(names, "id", options.idColumn, ColumnNames.ID, isStrict);
    text = choose(names, "text", options.textColumn, ColumnNames.TEXT, isStrict);
    if (content == Content.RECORDS) {
      vector = List.of();
      taken.addAll(ColumnNames.find(names, null, ColumnNames.vector(Role.BASE).subList(0, 1)));
    } else {
      vector = chooseVector(names);
    }
    taken.addAll(vector);
    taken.add(id);
    taken.add(text);
    taken.add(Row.REFUSAL_KEY);
  }

  private @Nullable String choose(
      List<String> names,
      String part,
      @Nullable String given,
      List<Set<String>> usual,
      boolean isStrict)
      throws BadFileException {
    if (given != null && given.isEmpty()) {
      return null;
    }
    List<String> found = ColumnNames.find(names, given, usual);
    if (found.size() > 1 && isStrict) {
      throw ambiguous(part, found);
    }
    if (found.isEmpty() && given != null && isStrict) {
      throw missing("no column is called " + Values.show(given));
    }
    return found.size() == 1 ? found.getFirst() : null;
  }

  private List<String> chooseVector(List<String> names) throws BadFileException {
    String given = options.vectorColumn;
    List<String> found = ColumnNames.find(names, given, ColumnNames.vector(options.role));
    if (found.size() > 1 && found.stream().anyMatch(this::holdsVectors)) {
      found = found.stream().filter(this::holdsVectors).toList();
    } else if (found.isEmpty() && given == null) {
      found = names.stream().filter(this::holdsVectors).toList();
    }
    if (found.size() > 1) {
      throw ambiguous("vector", found);
    }
    if (found.size() == 1) {
      if (sample.get(found.getFirst()) instanceof Map<?, ?> map && map.containsKey("0")) {
        throw new BadFileException(
            file, "the JSON is stored by column; write it with to_json(orient='records')");
      }
      return found;
    }
    Map<String, List<String>> runs = ColumnNames.numbered(names);
    runs.values().removeIf(run -> run.stream().noneMatch(this::holdsNumbers));
    if (given != null) {
      runs.keySet().removeIf(prefix -> !prefix.equalsIgnoreCase(given.replaceFirst("[-_. ]$", "")));
    }
    if (runs.size() > 1) {
      throw ambiguous("vector", runs.keySet());
    }
    if (runs.isEmpty()) {
      throw missing(
          given != null
              ? "no column is called " + Values.show(given)
              : "no column holds vectors; name one with --vector-column" + nestingHint());
    }
    return runs.values().iterator().next();
  }

  private boolean holdsNumbers(String name) {
    Object value = sample.get(name);
    return value instanceof Number
        || (value instanceof CsvColumn.Cell cell && cell.column().holdsNumbers());
  }

  private String nestingHint() {
    return sample.entrySet().stream()
        .filter(
            column ->
                column.getValue() instanceof List<?> list
                    && !list.isEmpty()
                    && list.getFirst() instanceof Map)
        .map(column -> ", or take the rows out with jq -c '.%s[]'".formatted(column.getKey()))
        .findFirst()
        .orElse("");
  }

  /** A short list of integers is more likely to be tags, unless its name says otherwise. */
  private boolean holdsVectors(String name) {
    Object value = raw(sample.get(name));
    boolean isNamedSo = name.toLowerCase(Locale.ROOT).matches(".*(vec|emb).*");
    if (value instanceof String string && !isNamedSo && !string.matches("(?s)\\s*[\\[({].*")) {
      return false;
    }
    try {
      float[] values = Values.vector(value);
      boolean hasFraction = false;
      for (float number : values) {
        hasFraction |= number != Math.rint(number);
      }
      return values.length > 1
          && (isNamedSo || hasFraction || values.length >= 16 || options.role == Role.TRUTH);
    } catch (IllegalArgumentException _) {
      return false;
    }
  }

  private BadFileException ambiguous(String part, Collection<String> names) {
    return new BadFileException(
        file,
        "the %s could be any of %s; choose with --%s-column".formatted(part, list(names), part));
  }

  private BadFileException missing(String cause) {
    return new BadFileException(file, cause + " (columns: " + list(sample.keySet()) + ")");
  }

  private static String list(Collection<String> names) {
    return names.stream().limit(12).map(Values::show).collect(Collectors.joining(", "))
        + (names.size() > 12 ? " and " + (names.size() - 12) + " more" : "");
  }

  /** Sorts a row's values. Nothing is checked yet. */
  Parts split(Map<String, Object> row, Place place) {
    Map<String, Object> others = new LinkedHashMap<>();
    row.forEach(
        (name, value) -> {
          boolean isCounter = INDEXES.contains(name) && String.valueOf(raw(value)).matches("\\d+");
          boolean isDefaultOp = name.equals("op") && "upsert".equals(value);
          if (!taken.contains(name) && !options.skips(name) && !isCounter && !isDefaultOp) {
            others.put(name, value);
          }
        });
    // A JSON row may have an id or a text that none of the first rows had.
    String idName = id != null ? id : late(others, options.idColumn, "id");
    String textName = text != null ? text : late(others, options.textColumn, "text");
    return new Parts(
        place,
        idName != null,
        idName == null ? null : raw(row.get(idName)),
        vectorOf(row),
        textName == null ? null : raw(row.get(textName)),
        others);
  }

  private static @Nullable String late(
      Map<String, Object> others, @Nullable String given, String name) {
    return given == null && others.remove(name) != null ? name : null;
  }

  private @Nullable Object vectorOf(Map<String, Object> row) {
    if (vector.size() <= 1) {
      return vector.isEmpty() ? null : raw(row.get(vector.getFirst()));
    }
    List<@Nullable Object> values = new ArrayList<>(vector.size());
    for (String name : vector) {
      Object value = row.get(name);
      values.add(
          value instanceof CsvColumn.Cell cell ? cell.column().coordinate(cell.text()) : value);
    }
    return values;
  }

  static boolean isContainer(String name) {
    return CONTAINERS.contains(name.toLowerCase(Locale.ROOT));
  }

  static @Nullable Object raw(@Nullable Object value) {
    if (value instanceof CsvColumn.Cell cell) {
      return cell.text().isEmpty() ? null : cell.text();
    }
    return value;
  }

  /** The choice in words. */
  @Override
  public String toString() {
    List<String> parts = new ArrayList<>();
    parts.add(id == null ? "no id column" : "id from " + Values.show(id));
    if (!vector.isEmpty()) {
      parts.add(
          "vector from "
              + Values.show(vector.getFirst())
              + (vector.size() > 1 ? " to " + Values.show(vector.getLast()) : ""));
    }
    if (text != null) {
      parts.add("text from " + Values.show(text));
    }
    List<String> others =
        sample.keySet().stream()
            .filter(
                name -> !taken.contains(name) && !options.skips(name) && !INDEXES.contains(name))
            .toList();
    if (!others.isEmpty()) {
      parts.add("metadata from " + list(others));
    }
    return String.join("; ", parts);
  }
}
