package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.filter.Excerpt;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jetty.http.HttpMethod;
import org.jspecify.annotations.Nullable;

/**
 * One method on one path.
 *
 * @param parameters the query parameters that it takes. Others are refused, except on a route that
 *     needs no key: probes and browsers add their own.
 */
record Route(
    HttpMethod method, String path, Access access, List<String> parameters, Handler handler) {

  /** Parses, calls and replies. It fails by throwing. */
  @FunctionalInterface
  interface Handler {
    void handle(Exchange exchange) throws IOException;
  }

  /** Whether every reply, a refusal too, says how many lines were applied. */
  boolean isBulk() {
    return path.endsWith("/bulk");
  }

  /** Reads a query as strictly as a body: nothing unknown, repeated or malformed is dropped. */
  Map<String, String> parseQuery(@Nullable String query) {
    if (query == null || query.isEmpty()) {
      return Map.of();
    }
    Map<String, String> values = new HashMap<>();
    for (String pair : query.split("&", -1)) {
      if (pair.isEmpty()) {
        continue;
      }
      String[] parts = pair.split("=", 2);
      String name = decode(parts[0]);
      if (!parameters.contains(name)) {
        throw Problem.invalid(
            "unknown query parameter %s; this route takes %s"
                .formatted(
                    Excerpt.of(name),
                    parameters.isEmpty() ? "none" : String.join(", ", parameters)));
      }
      if (values.put(name, parts.length == 2 ? decode(parts[1]) : "") != null) {
        throw Problem.invalid("the query parameter " + name + " is given twice; give it once");
      }
    }
    return values;
  }

  private static String decode(String encoded) {
    try {
      return URLDecoder.decode(encoded, UTF_8);
    } catch (IllegalArgumentException _) {
      throw Problem.invalid(
          "the query string has a malformed escape in " + Excerpt.of(encoded) + "; % is %25");
    }
  }
}
