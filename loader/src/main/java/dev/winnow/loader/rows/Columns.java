package dev.winnow.loader.rows;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where one file's rows have their id, vector, token vectors and text. The rest is metadata. Each
 * is looked for among the top-level columns first, and only then further down.
 */
final class Columns {
  /** Names that mean the record's text in any object. Others, such as body, need a wrapper. */
  private static final List<Set<String>> PLAINLY_TEXT =
      List.of(Set.of("text", "page_content", "chunk_text"));

  /** What a file is expected to hold. */
  enum Content {
    VECTORS,
    /** Vectors, where the columns that options name may be in a records file, or not needed. */
    VECTORS_FIRST,
    RECORDS
  }

  private final RowSample sample;
  private final Content content;
  private final ReadOptions options;
  private final @Nullable VectorColumn vector;
  private final @Nullable FieldPath text;
  private final @Nullable FieldPath id;
  private final Envelope envelope;
  private final boolean hasOwnVector;
  private final boolean isJson;
  private final Set<String> taken = new HashSet<>(Set.of(Row.REFUSAL_KEY));
  private final List<FieldPath> takenFromObjects = new ArrayList<>();
  private final List<String> hints = new ArrayList<>();

  Columns(RowSample sample, Content content, boolean isJson, ReadOptions options) {
    this.sample = sample;
    this.content = content;
    this.isJson = isJson;
    this.options = options;
    List<String> names = sample.columns();
    FieldPath flatId = choose(names, "id", options.idColumn, ColumnNames.ID);
    List<String> scalars =
        names.stream().filter(name -> !(sample.first(FieldPath.of(name)) instanceof Map)).toList();
    FieldPath flatText = choose(scalars, "text", options.textColumn, ColumnNames.TEXT);
    vector =
        content == Content.RECORDS || hasOnlyTokens() ? null : new VectorColumn(sample, options);
    hasOwnVector =
        vector == null
            ? names.contains("vector") || TokenRows.FIELD.equals(sample.tokenColumn())
            : vector.path().equals(FieldPath.of("vector"));
    boolean isOwnShape = hasOwnVector && names.contains("metadata");
    text = flatText == null && options.textColumn == null && !isOwnShape ? nestedText() : flatText;
    id = options.idColumn != null ? flatId : chooseId(flatId);
    envelope =
        isOwnShape
            ? new Envelope(List.of(), null, null, options)
            : new Envelope(names, vector == null ? null : vector.path(), text, options);
    if (vector == null) {
      taken.addAll(ColumnNames.find(names, null, ColumnNames.vector(Role.BASE).subList(0, 1)));
    } else {
      vector.paths().forEach(this::take);
    }
    Stream.of(id, text).filter(Objects::nonNull).filter(this::leavesMetadata).forEach(this::take);
  }

  /** Beside token vectors a vector is optional, so it must be named: a guess might be token ids. */
  private boolean hasOnlyTokens() {
    if (sample.tokenColumn() == null) {
      if (options.tokenColumn != null && !options.tokenColumn.isEmpty()) {
        throw sample.missing("no top-level column is called " + Values.show(options.tokenColumn));
      }
      return false;
    }
    List<String> named = ColumnNames.find(sample.columns(), null, ColumnNames.vector(Role.BASE));
    if (options.vectorColumn != null
        || named.stream().anyMatch(name -> sample.first(FieldPath.of(name)) != null)) {
      return false;
    }
    for (String name : sample.columns()) {
      if (Vectors.looksLikeVector(Values.raw(sample.first(FieldPath.of(name))), false)) {
        throw new BadInputException(
            "%s could be the vector; name it with --vector-column, or leave it out with"
                + " --skip-columns",
            Values.show(name));
      }
    }
    return true;
  }

  private void take(FieldPath path) {
    if (path.isNested()) {
      takenFromObjects.add(path);
    } else {
      taken.add(path.column());
    }
  }

  /** What is found inside the metadata stays there too, since programs may read it there. */
  private boolean leavesMetadata(FieldPath path) {
    return path.isNested()
        ? isVectorNested() && !isInMetadata(path)
        : !isFlattenedText(path.column()) || options.textColumn != null;
  }

  /** As {@code metadata.text} is, in a table made from JSON. */
  private static boolean isFlattenedText(String column) {
    FieldPath path = FieldPath.parse(column);
    return path.isNested()
        && ColumnNames.isAmong(path.last(), ColumnNames.TEXT)
        && path.parent().keys().stream().allMatch(ColumnNames::isWrapper);
  }

  private static boolean isInMetadata(FieldPath path) {
    return path.parent().keys().stream().anyMatch(Envelope::isMetadata);
  }

  private boolean isVectorNested() {
    return vector != null && vector.path().isNested();
  }

  private @Nullable FieldPath choose(
      List<String> names, String part, @Nullable String given, List<Set<String>> usual) {
    if (given != null && given.isEmpty()) {
      return null;
    }
    boolean isStrict = content != Content.VECTORS_FIRST;
    List<FieldPath> found =
        ColumnNames.find(names, given, usual).stream().map(FieldPath::of).toList();
    if (found.isEmpty() && given != null && isStrict) {
      found = sample.named(given);
    }
    if (found.size() > 1 && isStrict) {
      throw sample.ambiguous(part, found);
    }
    if (found.isEmpty() && given != null && isStrict) {
      throw sample.missing("no column is called " + Values.show(given));
    }
    return found.size() == 1 ? found.getFirst() : null;
  }

  private @Nullable FieldPath nestedText() {
    List<FieldPath> strings =
        sample
            .nested()
            .filter(path -> !path.crossesAList() || isBesideVector(path))
            .filter(path -> sample.first(path) instanceof String)
            .filter(path -> vector == null || !path.equals(vector.path()))
            .toList();
    List<FieldPath> wrapped =
        strings.stream()
            .filter(
                path ->
                    isBesideVector(path)
                        || path.parent().keys().stream().allMatch(ColumnNames::isWrapper))
            .toList();
    List<FieldPath> found = best(wrapped, ColumnNames.TEXT);
    found = found.isEmpty() ? best(strings, PLAINLY_TEXT) : found;
    if (found.isEmpty()) {
      found =
          sample.columns().stream().filter(Columns::isFlattenedText).map(FieldPath::of).toList();
    }
    if (found.size() > 1) {
      hints.add("no text, unless --text-column chooses among " + names(found));
    }
    return found.size() == 1 ? found.getFirst() : null;
  }

  /** Whether the value is in one of the objects on the way to the vector. */
  private boolean isBesideVector(FieldPath path) {
    return vector != null && vector.path().startsWith(path.parent());
  }

  /** The paths that end in the best of the usual names, and of those the shortest. */
  private static List<FieldPath> best(List<FieldPath> paths, List<Set<String>> usual) {
    List<String> names =
        ColumnNames.find(paths.stream().map(FieldPath::last).toList(), null, usual);
    List<FieldPath> found = paths.stream().filter(path -> names.contains(path.last())).toList();
    int depth = found.stream().map(p -> p.keys().size()).min(Comparator.naturalOrder()).orElse(0);
    return found.stream().filter(path -> path.keys().size() == depth).toList();
  }

  private @Nullable FieldPath chooseId(@Nullable FieldPath flatId) {
    if (isVectorNested()) {
      List<Set<String>> usual = ColumnNames.REQUEST_ID.subList(0, flatId == null ? 2 : 1);
      for (String name : ColumnNames.find(sample.columns(), null, usual)) {
        if (sample.isKey(FieldPath.of(name))) {
          return FieldPath.of(name);
        }
      }
    }
    if (flatId != null || content == Content.VECTORS_FIRST) {
      return flatId;
    }
    List<FieldPath> keys =
        sample
            .nested()
            .filter(path -> ColumnNames.isAmong(path.last(), ColumnNames.ID) && sample.isKey(path))
            .toList();
    List<FieldPath> own = best(keys.stream().filter(this::isOwnId).toList(), ColumnNames.ID);
    // A prefix is given to number the rows.
    if (options.idPrefix.isEmpty()) {
      if (own.size() == 1) {
        return own.getFirst();
      }
      for (String name : sample.columns()) {
        FieldPath index = FieldPath.of(name);
        if (ColumnNames.isIndex(name) && sample.isKey(index) && !counts(index, 0)) {
          // R numbers its rows from 1.
          if (!counts(index, 1)) {
            return index;
          }
          hints.add("the ids count from 0, unless --id-column names " + Values.show(name));
        }
      }
    }
    if (!keys.isEmpty()) {
      hints.add("the ids are row numbers, unless --id-column names " + names(keys));
    }
    return null;
  }

  /** An id elsewhere, as in the metadata, may be that of an author or of a chunk's document. */
  private boolean isOwnId(FieldPath path) {
    return isBesideVector(path)
        || path.column().equals("_additional")
        || (text != null && text.parent().equals(path.parent()) && !isInMetadata(path));
  }

  /** Whether an index just counts the rows, and so has no keys of its own. */
  private boolean counts(FieldPath index, int first) {
    List<Object> values = sample.values(index);
    return IntStream.range(0, values.size())
        .allMatch(i -> values.get(i).toString().equals("" + (first + i)));
  }

  /** Separates a row's id, vector and text from its metadata. {@link Parts} checks them. */
  Parts split(Map<String, Object> row, Place place) throws BadRowException {
    Object vectorValue;
    try {
      vectorValue = vector == null ? null : vector.of(row);
    } catch (IllegalArgumentException e) {
      throw new BadRowException(place, String.valueOf(e.getMessage()), String.valueOf(row));
    }
    Map<String, Object> others = new LinkedHashMap<>();
    row.forEach(
        (name, value) -> {
          boolean isCounter =
              ColumnNames.isIndex(name) && String.valueOf(Values.raw(value)).matches("\\d+");
          boolean isDefaultOp = name.equals("op") && "upsert".equals(value);
          if (!taken.contains(name) && !options.skips(name) && !isCounter && !isDefaultOp) {
            others.put(name, value);
          }
        });
    // A JSON row may have an id or a text that none of the first rows had.
    Object idValue = id != null ? Values.raw(id.get(row)) : late(others, options.idColumn, "id");
    Object textValue = text != null ? textOf(text, row) : late(others, options.textColumn, "text");
    String tokens = Objects.requireNonNullElse(sample.tokenColumn(), TokenRows.FIELD);
    Object tokenValue = options.holdsTokens(tokens) ? Values.raw(others.remove(tokens)) : null;
    // Likewise a vector, where the first rows had only token vectors.
    if (vector == null && content != Content.RECORDS) {
      vectorValue = Values.raw(row.get("vector"));
      others.remove("vector");
    }
    boolean isOwnShape = isJson && hasOwnVector && others.get("metadata") instanceof Map;
    takenFromObjects.forEach(path -> path.remove(others));
    if (!isOwnShape) {
      envelope.unwrap(others);
    }
    return new Parts(
        place,
        isOwnShape ? Parts.Shape.OWN : Parts.Shape.FOREIGN,
        id != null || idValue != null,
        idValue,
        vectorValue,
        tokenValue,
        textValue,
        others);
  }

  /** A value that stays in the metadata is not lost if it cannot serve as the text. */
  private @Nullable Object textOf(FieldPath path, Map<String, Object> row) {
    Object value = Values.raw(path.get(row));
    return (value instanceof Map || value instanceof List) && !leavesMetadata(path) ? null : value;
  }

  private static @Nullable Object late(
      Map<String, Object> others, @Nullable String given, String name) {
    return given == null && !(name.equals("text") && others.get(name) instanceof Map)
        ? Values.raw(others.remove(name))
        : null;
  }

  private static String names(List<FieldPath> paths) {
    return Values.list(paths.stream().map(FieldPath::toString).toList());
  }

  /** The choice in words. */
  @Override
  public String toString() {
    List<String> parts = new ArrayList<>();
    parts.add(id == null ? "no id column" : "id from " + names(List.of(id)));
    if (vector != null) {
      parts.add("vector from " + vector);
    }
    if (sample.tokenColumn() != null) {
      parts.add("token vectors from " + Values.show(sample.tokenColumn()));
    }
    if (text != null) {
      parts.add("text from " + names(List.of(text)));
    }
    List<String> others =
        sample.columns().stream()
            .filter(name -> !taken.contains(name) && !envelope.drops(name))
            .filter(name -> !ColumnNames.isIndex(name))
            .toList();
    if (!others.isEmpty()) {
      parts.add("metadata from " + Values.list(others));
    }
    parts.addAll(hints);
    return String.join("; ", parts);
  }
}
