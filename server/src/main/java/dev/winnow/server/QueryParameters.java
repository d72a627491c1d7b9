package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.filter.Excerpt;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A query string, read as strictly as a body: nothing unknown, repeated or malformed is dropped.
 */
record QueryParameters(Map<String, String> values) {
  static final QueryParameters NONE = new QueryParameters(Map.of());

  static QueryParameters parse(@Nullable String query, List<String> known) {
    if (query == null || query.isEmpty()) {
      return NONE;
    }
    Map<String, String> values = new HashMap<>();
    for (String pair : query.split("&", -1)) {
      if (pair.isEmpty()) {
        continue;
      }
      String[] parts = pair.split("=", 2);
      String name = decode(parts[0]);
      if (!known.contains(name)) {
        throw Problem.invalid(
            "unknown query parameter %s; this route takes %s"
                .formatted(Excerpt.of(name), known.isEmpty() ? "none" : String.join(", ", known)));
      }
      if (values.put(name, parts.length == 2 ? decode(parts[1]) : "") != null) {
        throw Problem.invalid("the query parameter " + name + " is given twice; give it once");
      }
    }
    var parameters = new QueryParameters(values);
    // A bad value must be refused before anything is written, not when it is time to refresh.
    var _ = parameters.refresh();
    return parameters;
  }

  private static String decode(String encoded) {
    try {
      return URLDecoder.decode(encoded, UTF_8);
    } catch (IllegalArgumentException _) {
      throw Problem.invalid(
          "the query string has a malformed escape in " + Excerpt.of(encoded) + "; % is %25");
    }
  }

  @Nullable String text(String name) {
    return values.get(name);
  }

  /** Whether the request's writes must be visible to searches before the reply. */
  boolean refresh() {
    String value = values.getOrDefault("refresh", "true");
    // Python spells them with a capital.
    if (value.equalsIgnoreCase("false")) {
      return false;
    }
    if (value.isEmpty() || value.equalsIgnoreCase("true")) {
      return true;
    }
    throw Problem.invalid("refresh must be true or false, not " + Excerpt.of(value));
  }
}
