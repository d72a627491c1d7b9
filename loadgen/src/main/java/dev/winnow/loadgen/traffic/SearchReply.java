package dev.winnow.loadgen.traffic;

import dev.winnow.loadgen.Json;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectReader;

/**
 * The parts of a search's reply that a load test uses.
 *
 * @param hits null unless the reply was a search result
 * @param detail a problem document's explanation
 */
record SearchReply(
    @Nullable List<Hit> hits, double tookMs, @Nullable Profile profile, @Nullable String detail) {
  private static final ObjectReader READER = Json.MAPPER.readerFor(SearchReply.class);
  private static final SearchReply UNREADABLE = new SearchReply(null, 0, null, null);

  record Hit(String id, double score) {}

  record Profile(long pages) {}

  static SearchReply parse(byte[] body) {
    try {
      return Objects.requireNonNullElse(READER.readValue(body), UNREADABLE);
    } catch (JacksonException _) {
      return UNREADABLE;
    }
  }
}
