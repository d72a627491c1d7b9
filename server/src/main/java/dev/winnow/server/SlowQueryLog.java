package dev.winnow.server;

import dev.winnow.indexing.search.RerankSpec;
import dev.winnow.indexing.search.SearchProfile;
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

  /** What a line says of a search. Nothing is worked out unless the line is written. */
  static JsonObject of(Requests.Search search) {
    return json -> {
      SearchSpec request = search.request();
      json.writeNumberProperty("k", request.k());
      json.writeBooleanProperty("exact", request.exact());
      json.writeStringProperty("prefetch", JsonInput.spelling(request.prefetch()));
      excerpt(json, "id", request.id());
      excerpt(json, "text", request.text());
      excerpt(json, "group_by", request.groupBy());
      excerpt(json, "filter", search.filter());
    };
  }

  static JsonObject of(RerankSpec rerank) {
    return json -> json.writeNumberProperty("rerank_ids", rerank.ids().size());
  }

  void searched(String collection, JsonObject search, long nanos, SearchProfile profile) {
    if (nanos >= thresholdNanos) {
      write(collection, nanos, search, json -> Replies.profile(json, profile));
    }
  }

  /** A search that timed out was too slow for its sender, whatever the threshold. */
  void cutShort(String collection, JsonObject search, long nanos, boolean timedOut) {
    if (timedOut || nanos >= thresholdNanos) {
      String cause = timedOut ? "timeout" : "client_left";
      write(collection, nanos, search, json -> json.writeStringProperty("cut_short", cause));
    }
  }

  private static void excerpt(JsonGenerator json, String name, @Nullable String value) {
    if (value != null) {
      json.writeStringProperty(name, Excerpts.clipped(value, MAX_TEXT_CHARS));
    }
  }

  private void write(String collection, long nanos, JsonObject request, JsonObject outcome) {
    long skippedBefore = throttle.claimLine();
    if (skippedBefore < 0) {
      return;
    }
    var line = new StringWriter();
    try (JsonGenerator json = ASCII.createGenerator(ObjectWriteContext.empty(), line)) {
      json.writeStartObject();
      json.writeStringProperty("collection", collection);
      Replies.millis(json, "took_ms", nanos);
      request.writeFields(json);
      outcome.writeFields(json);
      if (skippedBefore > 0) {
        json.writeNumberProperty("skipped_before", skippedBefore);
      }
      json.writeEndObject();
    }
    log.accept(line.toString());
  }
}
