package dev.winnow.loader.rows;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rows that take two lines, an action with the id and then a document, as in the {@code _bulk}
 * request of Elasticsearch and OpenSearch. Each pair is joined as their search hits are.
 */
final class ActionLines extends JsonSource {
  private static final Set<String> VERBS = Set.of("index", "create", "update", "delete");

  private record Action(String verb, @Nullable Object id) {}

  private final JsonSource lines;

  /** An action that was read in place of a missing document, and starts the next row. */
  private @Nullable Action early;

  ActionLines(JsonSource lines) {
    super(lines.text);
    this.lines = lines;
  }

  static boolean isAction(@Nullable Object line) {
    return action(line) != null;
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

  @Override
  public @Nullable Object next() throws IOException {
    Action action = early;
    early = null;
    if (action == null) {
      Object line = lines.next();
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
    Object document = lines.next();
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

  @Override
  public Place place() {
    return lines.place();
  }
}
