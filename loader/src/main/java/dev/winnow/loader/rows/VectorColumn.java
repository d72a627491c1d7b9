package dev.winnow.loader.rows;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a file's rows have their vector: in one value at any depth, or in numbered columns. */
final class VectorColumn {
  /** A shorter nested list without a vector's name is likely a coordinate or a colour. */
  private static final int LEAST_UNNAMED_LENGTH = 4;

  private final RowSample sample;
  private final ReadOptions options;
  private final List<FieldPath> paths;
  private final Element element;

  VectorColumn(RowSample sample, ReadOptions options) {
    this.sample = sample;
    this.options = options;
    this.paths = choose();
    this.element =
        options.vectorDtype != null
            ? options.vectorDtype
            : Vectors.elementOf(sample.values(paths.getFirst()));
  }

  private List<FieldPath> choose() {
    String given = options.vectorColumn;
    List<String> names = sample.columns().stream().filter(name -> !sample.isObject(name)).toList();
    List<FieldPath> named = paths(ColumnNames.find(names, given, ColumnNames.vector(options.role)));
    if (named.size() > 1 && named.stream().anyMatch(this::holdsVectors)) {
      named = named.stream().filter(this::holdsVectors).toList();
    }
    if (named.stream().anyMatch(path -> given != null || Values.raw(sample.first(path)) != null)) {
      return only(named);
    }
    Map<String, List<String>> numbered = runs(names);
    // With a decimal comma, each value of a numbered column would pass for a vector of two.
    Set<String> coordinates =
        numbered.values().stream()
            .flatMap(List::stream)
            .filter(this::holdsNumbers)
            .collect(Collectors.toSet());
    List<FieldPath> flat =
        named.isEmpty() && given == null
            ? paths(names).stream()
                .filter(path -> !coordinates.contains(path.column()) && holdsVectors(path))
                .toList()
            : named;
    Map<String, List<String>> runs = flat.isEmpty() ? numbered : Map.of();
    // A search hit's few sort values, say, do not outrank the embedding inside it.
    int longestFlat =
        Stream.concat(flat.stream().map(this::length), runs.values().stream().map(List::size))
            .reduce(0, Math::max);
    List<FieldPath> nested = given != null ? nestedUnder(given) : nested();
    if (nested.stream()
        .anyMatch(
            path ->
                (flat.isEmpty() && runs.isEmpty())
                    || (given == null && isNamedSo(path) && length(path) > longestFlat))) {
      return only(nested);
    }
    if (!flat.isEmpty()) {
      return only(flat);
    }
    if (runs.size() > 1) {
      throw sample.ambiguous("vector", runs.keySet());
    }
    if (runs.isEmpty()) {
      throw sample.missing(
          given != null
              ? "no column is called " + Values.show(given)
              : "no column holds vectors; name one with --vector-column" + otherRemedy());
    }
    return paths(runs.values().iterator().next());
  }

  private static List<FieldPath> paths(List<String> columns) {
    return columns.stream().map(FieldPath::of).toList();
  }

  private List<FieldPath> only(List<FieldPath> found) {
    if (found.size() > 1) {
      throw sample.ambiguous("vector", found);
    }
    return found;
  }

  private Map<String, List<String>> runs(List<String> names) {
    Map<String, List<String>> runs = ColumnNames.numbered(names);
    runs.values().removeIf(run -> run.stream().noneMatch(this::holdsNumbers));
    List<String> bare = runs.get("");
    if (bare != null && bare.getFirst().equals("1")) {
      // A spreadsheet that formats a column's numbers also respells the 0 above them.
      names.stream()
          .filter(name -> Normalizer.normalize(name, Normalizer.Form.NFKC).matches("0[.,E+0]*"))
          .findFirst()
          .ifPresent(bare::addFirst);
    }
    String given = options.vectorColumn;
    if (given != null) {
      runs.keySet().removeIf(prefix -> !prefix.equalsIgnoreCase(given.replaceFirst("[-_. ]$", "")));
    }
    return runs;
  }

  private List<FieldPath> nested() {
    List<FieldPath> all = sample.nested().filter(this::holdsVectors).toList();
    return all.stream().anyMatch(this::isNamedSo)
        ? all.stream().filter(this::isNamedSo).toList()
        : all.stream().filter(path -> length(path) >= LEAST_UNNAMED_LENGTH).toList();
  }

  /** The value that a flag names, or the vectors inside the object that it names. */
  private List<FieldPath> nestedUnder(String given) {
    List<FieldPath> named = sample.named(given);
    FieldPath object = FieldPath.parse(given);
    return named.isEmpty()
        ? sample.nested().filter(path -> path.startsWith(object) && holdsVectors(path)).toList()
        : named;
  }

  private boolean holdsNumbers(String name) {
    Object value = sample.first(FieldPath.of(name));
    return value instanceof Number
        || (value instanceof CsvColumn.Cell cell && cell.column().holdsNumbers());
  }

  private boolean holdsVectors(FieldPath path) {
    boolean isSparse = path.isNested() && sample.first(path.parent().child("indices")) != null;
    Object value = Values.raw(sample.first(path));
    // Neighbours are integers, which under any other name would pass for tags.
    boolean mayBeTruth =
        options.role == Role.TRUTH
            && (!(value instanceof String text) || Vectors.isPrintedVector(text));
    return !isSparse && Vectors.looksLikeVector(value, isNamedSo(path) || mayBeTruth);
  }

  private boolean isNamedSo(FieldPath path) {
    return ColumnNames.suggestsVectors(path.last())
        || (path.isNested()
            && (ColumnNames.isAmong(path.last(), ColumnNames.vector(options.role))
                || ColumnNames.isVectorObject(path.parent().last())));
  }

  private int length(FieldPath path) {
    return Vectors.vectorOrNone(Values.raw(sample.first(path))).length;
  }

  private String otherRemedy() {
    List<FieldPath> all = Stream.concat(paths(sample.columns()).stream(), sample.nested()).toList();
    for (FieldPath path : all) {
      if (sample.first(path) instanceof List<?> list
          && list.size() > 1
          && (list.getFirst() instanceof Map || Vectors.isSequence(list.getFirst()))) {
        return ", or if each item of '%s' is a row, pass --dataset %s".formatted(path, path)
            + (list.getFirst() instanceof Map ? "" : ", or if a token, --token-column " + path);
      }
    }
    return all.stream().anyMatch(path -> sample.first(path) instanceof CsvColumn.Cell)
        ? ", or if the file has no header, name the columns with --columns"
        : "";
  }

  /** The vector's path, or that of its first value. */
  FieldPath path() {
    return paths.getFirst();
  }

  List<FieldPath> paths() {
    return paths;
  }

  /** The row's vector, not yet checked. */
  @Nullable Object of(Map<String, Object> row) {
    if (paths.size() == 1) {
      Object value = Values.raw(path().get(row));
      return element == Element.FLOAT32 ? value : Vectors.unpack(value, element);
    }
    List<@Nullable Object> values = new ArrayList<>(paths.size());
    for (FieldPath path : paths) {
      Object value = row.get(path.column());
      values.add(
          value instanceof CsvColumn.Cell cell ? cell.column().coordinate(cell.text()) : value);
    }
    return values;
  }

  @Override
  public String toString() {
    return Values.show(path().toString())
        + (paths.size() > 1 ? " to " + Values.show(paths.getLast().toString()) : "")
        + (element == Element.FLOAT32 ? "" : ", as " + element.name().toLowerCase(Locale.ROOT));
  }
}
