package dev.winnow.server;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.search.SearchOutcome;
import dev.winnow.indexing.search.SearchSpec;
import java.io.StringWriter;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;

/**
 * Logs each slow search as one line of JSON in ASCII, so that a user's text can neither forge a
 * line nor drive a terminal. Vectors are left out. Thread-safe.
 */
final class SlowQueryLog {
  /** Under overload every search is slow, and logging them all would make it worse. */
  private static final int MAX_LINES_PER_SECOND = 10;

  private static final int MAX_TEXT_CHARS = 512;
  private static final JsonFactory ASCII =
      JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  private final long thresholdNanos;
  private final Consumer<String> log;
  private final LogThrottle throttle = new LogThrottle(MAX_LINES_PER_SECOND);

  SlowQueryLog(Duration threshold, Consumer<String> log) {
    this.thresholdNanos = threshold.toNanos();
    this.log = log;
  }

  void searched(String collection, RequestBody search, long nanos, SearchOutcome outcome) {
    if (nanos >= thresholdNanos) {
      write(collection, nanos, search, json -> ReadHandlers.profile(json, outcome));
    }
  }

  /** A search that timed out was too slow for its sender, whatever the threshold. */
  void cutShort(String collection, RequestBody search, long nanos, boolean timedOut) {
    if (timedOut || nanos >= thresholdNanos) {
      String cause = timedOut ? "timeout" : "client_left";
      write(collection, nanos, search, json -> json.writeStringProperty("cut_short", cause));
    }
  }

  private static void describe(JsonGenerator json, RequestBody request) {
    if (request.has("ids")) {
      json.writeNumberProperty("rerank_ids", request.ids.size());
      return;
    }
    SearchSpec search = request.spec();
    json.writeNumberProperty("k", search.k());
    json.writeBooleanProperty("exact", search.exact());
    json.writeStringProperty("prefetch", JsonInput.spelling(search.prefetch()));
    excerpt(json, "id", search.id());
    excerpt(json, "text", search.text());
    excerpt(json, "group_by", search.groupBy());
    excerpt(json, "filter", request.filterExcerpt);
  }

  private static void excerpt(JsonGenerator json, String name, @Nullable String value) {
    if (value != null) {
      json.writeStringProperty(name, Excerpt.clipped(value, MAX_TEXT_CHARS));
    }
  }

  private void write(String collection, long nanos, RequestBody request, JsonObject outcome) {
    long skippedBefore = throttle.claimLine();
    if (skippedBefore < 0) {
      return;
    }
    var line = new StringWriter();
    try (JsonGenerator json = ASCII.createGenerator(ObjectWriteContext.empty(), line)) {
      json.writeStartObject();
      json.writeStringProperty("collection", collection);
      JsonObject.millis(json, "took_ms", nanos);
      describe(json, request);
      outcome.writeFields(json);
      if (skippedBefore > 0) {
        json.writeNumberProperty("skipped_before", skippedBefore);
      }
      json.writeEndObject();
    }
    log.accept(line.toString());
  }
}
