package dev.winnow.server.api;

import dev.winnow.indexing.request.RerankSpec;
import dev.winnow.indexing.request.SearchProfile;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.server.json.Excerpts;
import dev.winnow.server.json.JsonInput;
import dev.winnow.server.json.JsonObject;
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
public final class SlowQueryLog {
  /** Under overload every search is slow, and logging them all would make it worse. */
  private static final int MAX_LINES_PER_SECOND = 10;

  private static final int MAX_TEXT_CHARS = 512;
  private static final JsonFactory ASCII =
      JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  private final long thresholdNanos;
  private final Consumer<String> log;
  private long secondStartNanos = System.nanoTime();
  private int linesThisSecond;
  private long skipped;

  public SlowQueryLog(Duration threshold, Consumer<String> log) {
    this.thresholdNanos = threshold.toNanos();
    this.log = log;
  }

  public void searched(
      String collection, Requests.Search search, long nanos, SearchProfile profile) {
    if (nanos < thresholdNanos) {
      return;
    }
    SearchSpec request = search.request();
    write(
        collection,
        nanos,
        profile,
        json -> {
          json.writeNumberProperty("k", request.k());
          json.writeBooleanProperty("exact", request.exact());
          json.writeStringProperty("prefetch", JsonInput.spelling(request.prefetch()));
          excerpt(json, "id", request.id());
          excerpt(json, "text", request.text());
          excerpt(json, "group_by", request.groupBy());
          excerpt(json, "filter", search.filter());
        });
  }

  void reranked(String collection, RerankSpec request, long nanos, SearchProfile profile) {
    if (nanos >= thresholdNanos) {
      write(
          collection,
          nanos,
          profile,
          json -> json.writeNumberProperty("rerank_ids", request.ids().size()));
    }
  }

  private static void excerpt(JsonGenerator json, String name, @Nullable Object value) {
    if (value != null) {
      json.writeStringProperty(name, Excerpts.clipped(value.toString(), MAX_TEXT_CHARS));
    }
  }

  private void write(String collection, long nanos, SearchProfile profile, JsonObject request) {
    long skippedBefore = claimLine();
    if (skippedBefore < 0) {
      return;
    }
    var line = new StringWriter();
    try (JsonGenerator json = ASCII.createGenerator(ObjectWriteContext.empty(), line)) {
      json.writeStartObject();
      json.writeStringProperty("collection", collection);
      Replies.millis(json, "took_ms", nanos);
      request.writeFields(json);
      Replies.profile(json, profile);
      if (skippedBefore > 0) {
        json.writeNumberProperty("skipped_before", skippedBefore);
      }
      json.writeEndObject();
    }
    log.accept(line.toString());
  }

  /** Returns how many lines were skipped since the last, or -1 if this one is skipped too. */
  private synchronized long claimLine() {
    long now = System.nanoTime();
    if (now - secondStartNanos >= 1_000_000_000L) {
      secondStartNanos = now;
      linesThisSecond = 0;
    }
    if (linesThisSecond == MAX_LINES_PER_SECOND) {
      skipped++;
      return -1;
    }
    linesThisSecond++;
    long before = skipped;
    skipped = 0;
    return before;
  }
}
