package dev.winnow.loader.rows;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.exc.UnexpectedEndOfInputException;

/** Rows in JSON: one on each line, or one after another in a document. */
abstract sealed class JsonSource extends Source permits JsonSource.Lines, JsonDocument {
  private static final int SAMPLE_VALUES = 32;

  /** An object whose second line goes on with it, where JSON Lines would start another. */
  private static final Pattern CONTINUED =
      Pattern.compile("\\s*+\\{[^\\r\\n]*+(?<=[,{\\[] ?)\\s++[-\"\\d]");

  private static final Set<String> VERBS = Set.of("index", "create", "update", "delete");

  private record Action(String verb, @Nullable Object id) {}

  /** An action that was read in place of a missing document, and starts the next row. */
  private @Nullable Action early;

  final TextInput text;
  final ReadOptions options;
  private boolean hasActions;

  JsonSource(TextInput text, ReadOptions options) {
    super(text);
    this.text = text;
    this.options = options;
  }

  static boolean looksLikeJson(TextInput text) {
    String first = firstLine(text);
    // PostgreSQL prints an array as {1,2}.
    return first.startsWith("[") || first.matches("(?s)\\{(?![-\\d]).*");
  }

  static Source open(TextInput text, ReadOptions options) {
    String first = firstLine(text);
    boolean isArray = first.startsWith("[") && !first.matches("(?s)\\[\\s*[-\\dNI].*");
    List<@Nullable Object> values = new ArrayList<>();
    boolean isPartial = !readFirstValues(text, isArray, values) && !text.isHeadWhole();
    boolean hasActions = !values.isEmpty() && action(values.getFirst()) != null;
    JsonLayout layout = hasActions ? null : JsonLayout.find(values, isPartial, options);
    if (layout != null && !layout.isByColumn()) {
      JsonDocument document = new JsonDocument(text, isArray, layout, false, options);
      document.noteLayout(layout, layout.passedOver(values.getFirst()));
      return document;
    }
    if (layout != null || isPartial) {
      return new JsonDocument(text, isArray, layout, true, options);
    }
    boolean continues = CONTINUED.matcher(text.head()).lookingAt() || first.equals("{");
    JsonSource rows =
        isArray || continues
            ? new JsonDocument(text, isArray, null, false, options)
            : new Lines(text, options);
    rows.hasActions = hasActions;
    return rows;
  }

  /**
   * Reads the top-level values in the text's head. Returns false if the head ends inside the first
   * one, of which {@code values} then has the start.
   */
  private static boolean readFirstValues(
      TextInput text, boolean isArray, List<@Nullable Object> values) {
    int whole = 0;
    try (JsonParser parser = JsonTree.READER.createParser(text.head())) {
      for (; whole < SAMPLE_VALUES && JsonDocument.advance(parser, isArray); whole++) {
        JsonTree.readInto(values, parser);
      }
    } catch (JacksonException e) {
      // The head can also end inside a word or a number, which then looks misspelled.
      long offset = e.getLocation() == null ? -1 : e.getLocation().getCharOffset();
      if (whole == 0 && !values.isEmpty() && (isCutShort(e) || offset > text.head().length() - 8)) {
        return false;
      }
      // The real pass reports the fault, with its line.
      values.subList(whole, values.size()).clear();
    }
    return true;
  }

  private static boolean isCutShort(JacksonException e) {
    return e instanceof UnexpectedEndOfInputException
        || e.getOriginalMessage().contains("end-of-input");
  }

  private static String firstLine(TextInput text) {
    return text.head().lines().filter(line -> !isPadding(line)).findFirst().orElse("").strip();
  }

  private static boolean isPadding(String line) {
    return line.isBlank() || line.startsWith("//") || TextInput.isCodeFence(line);
  }

  static String describe(JacksonException e) {
    if (isCutShort(e)) {
      return "the JSON is cut short";
    }
    String column = e.getLocation() == null ? "" : " at column " + e.getLocation().getColumnNr();
    // The rest of Jackson's message is about its own settings.
    return "broken JSON%s: %s"
        .formatted(
            column, e.getOriginalMessage().replaceFirst("(?s)(: enable| \\(for |: was).*", ""));
  }

  /** Reads what would be the next row if there were no action lines, or null at the end. */
  abstract @Nullable Object nextValue() throws IOException;

  @Override
  final @Nullable Object next() throws IOException {
    Object row = hasActions ? nextAction() : nextValue();
    return row instanceof List<?> cells && !options.columns.isEmpty() ? named(cells) : row;
  }

  private Map<String, Object> named(List<?> cells) throws BadRowException {
    if (cells.size() != options.columns.size()) {
      throw new BadRowException(
          place(),
          "the row has %d items and --columns names %d"
              .formatted(cells.size(), options.columns.size()),
          cells.toString());
    }
    Map<String, Object> row = new LinkedHashMap<>();
    for (int i = 0; i < cells.size(); i++) {
      row.put(options.columns.get(i), cells.get(i));
    }
    return row;
  }

  private static @Nullable Action action(@Nullable Object line) {
    if (line instanceof Map<?, ?> map && map.size() == 1) {
      String verb = JsonLayout.names(map).getFirst();
      if (VERBS.contains(verb)
          && map.get(verb) instanceof Map<?, ?> target
          && target.values().stream().noneMatch(value -> value instanceof List)) {
        return new Action(verb, target.get("_id"));
      }
    }
    return null;
  }

  /**
   * Joins an action with the id and the document after it, as the {@code _bulk} request of
   * Elasticsearch and OpenSearch has them, into a row like their search hits.
   */
  private @Nullable Object nextAction() throws IOException {
    Action action = early;
    early = null;
    if (action == null) {
      Object line = nextValue();
      if (line == null) {
        return null;
      }
      action = action(line);
      if (action == null) {
        throw new BadRowException(place(), "the document has no action line before it", line);
      }
    }
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    if (action.verb.equals("delete")) {
      row.put("op", "delete");
      row.put("id", action.id);
      return row;
    }
    Place actionPlace = place();
    Object document = nextValue();
    early = action(document);
    if (document == null || early != null) {
      throw new BadRowException(actionPlace, "the action has no document after it", null);
    }
    if (action.id != null) {
      row.put("_id", action.id);
    }
    row.put("_source", document);
    if (action.verb.equals("update")) {
      throw new BadRowException(
          place(), "an update action cannot be loaded; index the whole document", row);
    }
    return row;
  }

  Object checked(@Nullable Object value) throws BadRowException {
    if (value instanceof Map || value instanceof List) {
      return value;
    }
    throw new BadRowException(
        place(),
        "a row must be an object, such as {\"id\": ..., \"vector\": [...]}, or an array of numbers",
        String.valueOf(value));
  }

  /** JSON Lines. A broken line is refused, and reading goes on with the next. */
  static final class Lines extends JsonSource {
    private final Queue<Object> restOfLine = new ArrayDeque<>();

    Lines(TextInput text, ReadOptions options) {
      super(text, options);
    }

    @Override
    @Nullable Object nextValue() throws IOException {
      while (restOfLine.isEmpty()) {
        position++;
        String content = text.readLine();
        if (content == null) {
          return null;
        }
        content = TextInput.withoutMark(content).strip();
        if (!isPadding(content)) {
          text.checkDecoded(content, place());
          restOfLine.addAll(parse(content));
        }
      }
      return restOfLine.remove();
    }

    /** A line has two rows where files without a last line end were joined. */
    private List<Object> parse(String content) throws BadRowException {
      List<Object> rows = new ArrayList<>(1);
      int end = content.length() - (content.endsWith("},") ? 1 : 0);
      try (JsonParser parser = JsonTree.READER.createParser(content.substring(0, end))) {
        while (parser.nextToken() != null) {
          rows.add(checked(JsonTree.read(parser)));
        }
        return rows;
      } catch (JacksonException e) {
        throw new BadRowException(place(), describe(e), content);
      }
    }
  }
}
