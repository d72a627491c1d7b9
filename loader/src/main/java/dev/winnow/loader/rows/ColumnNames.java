package dev.winnow.loader.rows;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The usual names of columns. In each list, a name in an earlier set wins over a later one. */
final class ColumnNames {
  // Not doc_id and the like: chunks of a document share it, and would overwrite each other.
  static final List<Set<String>> ID = List.of(Set.of("id", "_id"), Set.of("ids", "uuid"));
  static final List<Set<String>> TEXT =
      List.of(
          Set.of("text"),
          Set.of("page_content", "content", "contents", "document", "documents", "texts"),
          Set.of("chunk_text", "passage", "sentence", "body"));
  private static final List<Set<String>> VECTOR =
      List.of(
          Set.of("vector", "vectors", "embedding", "embeddings", "emb", "vec"), Set.of("values"));
  private static final List<Set<String>> NEIGHBOURS =
      List.of(Set.of("neighbors", "neighbours", "neighbors_id", "neighbor_ids", "truth"));

  /** Ids that an API's reply repeats from its request. The first wins over the reply's own id. */
  static final List<Set<String>> REQUEST_ID =
      List.of(Set.of("custom_id"), Set.of("key", "recordid"));

  /** What pandas calls an index without a name, in Parquet. */
  static final String INDEX = "__index_level_0__";

  private static final Set<String> CONTAINERS = Set.of("metadata", "metadatas", "payload");
  private static final Set<String> WRAPPERS =
      Set.of(
          "properties",
          "attributes",
          "fields",
          "meta",
          "cmetadata",
          "_source",
          "_additional",
          "_node_content",
          "data",
          "doc",
          "document",
          "entity",
          "record",
          "result",
          "response");

  private static final Pattern NUMBERED =
      Pattern.compile("(?!Unnamed: |[-+.])(\\D*?)[-_. \\[]?(\\d{1,7})]?");

  private ColumnNames() {}

  static List<Set<String>> vector(Role role) {
    return role == Role.TRUTH ? NEIGHBOURS : VECTOR;
  }

  /** Whether stores keep a record's metadata under this name. */
  static boolean isContainer(String name) {
    return CONTAINERS.contains(name.toLowerCase(Locale.ROOT));
  }

  /** Whether an object of this name holds a record's own fields, as {@code author} does not. */
  static boolean isWrapper(String name) {
    return isContainer(name) || WRAPPERS.contains(name.toLowerCase(Locale.ROOT));
  }

  static boolean isIndex(String name) {
    return name.equals(INDEX) || name.equals("Unnamed: 0");
  }

  static boolean suggestsVectors(String name) {
    String lowerCase = name.toLowerCase(Locale.ROOT);
    return lowerCase.contains("vec") || lowerCase.contains("emb");
  }

  /** Whether an object of this name holds a row's vectors, and perhaps facts about them. */
  static boolean isVectorObject(String name) {
    return isAmong(name, VECTOR.subList(0, 1)) || name.equals("_vectors");
  }

  static boolean isAmong(String name, List<Set<String>> usual) {
    return !find(List.of(name), null, usual).isEmpty();
  }

  static boolean isIdOrText(String name, ReadOptions options) {
    return isAmong(name, ID)
        || isAmong(name, REQUEST_ID)
        || isAmong(name, TEXT)
        || name.equalsIgnoreCase(options.idColumn)
        || name.equalsIgnoreCase(options.textColumn);
  }

  /** The columns that have the {@code given} name or, with none given, the best usual one. */
  static List<String> find(
      Collection<String> columns, @Nullable String given, List<Set<String>> usual) {
    if (given != null) {
      return columns.contains(given)
          ? List.of(given)
          : columns.stream().filter(column -> column.strip().equalsIgnoreCase(given)).toList();
    }
    for (Set<String> names : usual) {
      List<String> found =
          columns.stream()
              .filter(column -> names.contains(column.strip().toLowerCase(Locale.ROOT)))
              .toList();
      if (!found.isEmpty()) {
        return found;
      }
    }
    return List.of();
  }

  /** Runs of columns such as {@code dim_0, dim_1, ...}, in numeric order, by their prefix. */
  static Map<String, List<String>> numbered(Collection<String> columns) {
    Map<String, TreeMap<Integer, String>> byPrefix = new LinkedHashMap<>();
    for (String column : columns) {
      Matcher name = NUMBERED.matcher(column);
      if (name.matches()) {
        byPrefix
            .computeIfAbsent(name.group(1), _ -> new TreeMap<>())
            .put(Integer.valueOf(name.group(2)), column);
      }
    }
    Map<String, List<String>> runs = new LinkedHashMap<>();
    byPrefix.forEach(
        (prefix, run) -> {
          boolean isUnbroken = run.lastKey() - run.firstKey() + 1 == run.size();
          if (run.size() > 1 && run.firstKey() <= 1 && isUnbroken) {
            runs.put(prefix, new ArrayList<>(run.values()));
          }
        });
    return runs;
  }

  /**
   * Scores a row as a header by whether it names an id, a text and a vector. A vector counts
   * double, and numbered columns count only where nothing else does.
   */
  static int evidenceOfHeader(List<String> names, ReadOptions options) {
    // Bare numbers are names only if they count up from 0, as a DataFrame's columns do.
    boolean isNumbered =
        numbered(names).entrySet().stream()
            .anyMatch(run -> !run.getKey().isEmpty() || countsUp(names, run.getValue()));
    boolean hasVector = !find(names, options.vectorColumn, vector(options.role)).isEmpty();
    int named =
        (find(names, options.idColumn, ID).isEmpty() ? 0 : 1)
            + (find(names, options.textColumn, TEXT).isEmpty() ? 0 : 1)
            + (hasVector ? 2 : 0);
    return Math.max(named, isNumbered ? 1 : 0);
  }

  private static boolean countsUp(List<String> names, List<String> run) {
    return run.getFirst().equals("0")
        && run.equals(names.stream().filter(CsvColumn::isNumber).toList());
  }
}
