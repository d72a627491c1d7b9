package dev.winnow.server;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.record.ExportFormat;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.ScoredRecord;
import dev.winnow.indexing.search.SearchOutcome;
import dev.winnow.indexing.tune.TuneOutcome;
import dev.winnow.rerank.Profile;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.SerializedString;

/** The shape of each JSON reply. Every method writes properties into an object that is open. */
final class Replies {
  private static final SerializableString ID = new SerializedString("id");
  private static final SerializableString SCORE = new SerializedString("score");

  private Replies() {}

  static void hits(JsonGenerator json, RequestBody request, SearchOutcome outcome, long nanos) {
    json.writeArrayPropertyStart("hits");
    for (ScoredRecord hit : outcome.hits()) {
      json.writeStartObject();
      json.writeName(ID).writeString(hit.id());
      json.writeName(SCORE).writeNumber(hit.score());
      score(json, "vector_score", hit.parts().vector());
      score(json, "text_score", hit.parts().text());
      score(json, "boost_score", hit.parts().boost());
      score(json, "token_score", hit.parts().tokens());
      ExportFormat.writeParts(json, request.encoding, hit.record());
      json.writeEndObject();
    }
    json.writeEndArray();
    millis(json, "took_ms", nanos);
    if (request.profile) {
      profile(json, outcome);
    }
    if (request.has("ids")) {
      json.writePOJOProperty("missing", outcome.missing());
    }
  }

  private static void score(JsonGenerator json, String name, @Nullable Float score) {
    if (score != null) {
      json.writeNumberProperty(name, score);
    }
  }

  static void records(JsonGenerator json, List<FetchedRecord> records, VectorEncoding encoding) {
    json.writeArrayPropertyStart("records");
    for (FetchedRecord record : records) {
      json.writeStartObject();
      json.writeName(ID).writeString(record.id());
      ExportFormat.writeParts(json, encoding, record);
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  static void objects(JsonGenerator json, String name, List<JsonObject> objects) {
    json.writeArrayPropertyStart(name);
    for (JsonObject object : objects) {
      object.writeFields(json.writeStartObject());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  static void profile(JsonGenerator json, SearchOutcome outcome) {
    Profile profile = outcome.profile();
    json.writeObjectPropertyStart("profile");
    json.writeNumberProperty("candidates", profile.candidates());
    json.writeNumberProperty("visited", profile.visited());
    json.writeNumberProperty("pages", profile.pages());
    json.writeNumberProperty("runs", profile.runs());
    json.writeNumberProperty("prefetched_pages", profile.prefetchedPages());
    json.writeNumberProperty("wasted_pages", profile.wastedPages());
    json.writeNumberProperty("stalls", profile.stalls());
    json.writeNumberProperty("rounds", profile.rounds());
    json.writeBooleanProperty("capped", profile.capped());
    millis(json, "search_ms", profile.searchNanos());
    millis(json, "rescore_ms", profile.rescoreNanos());
    millis(json, "fetch_ms", outcome.fetchNanos());
    json.writeEndObject();
  }

  /** Milliseconds, to the microsecond. */
  static void millis(JsonGenerator json, String name, long nanos) {
    json.writeNumberProperty(name, Math.round(nanos / 1e3) / 1e3);
  }

  static void tuning(JsonGenerator json, TuneOutcome result) {
    json.writeNumberProperty("k", result.k());
    json.writeNumberProperty("target", result.target());
    json.writeNumberProperty("queries", result.queries());
    json.writeArrayPropertyStart("settings");
    result.settings().forEach(setting -> setting(json, setting));
    json.writeEndArray();
    json.writeBooleanProperty("reached", result.chosen() != null);
    if (result.chosen() != null) {
      setting(json.writeName("best"), result.chosen());
    }
    json.writeBooleanProperty("applied", result.applied());
    if (result.advice() != null) {
      json.writeStringProperty("advice", result.advice());
    }
  }

  private static void setting(JsonGenerator json, TuneOutcome.Setting setting) {
    json.writeStartObject();
    json.writeNumberProperty("margin", setting.effort().margin());
    json.writeNumberProperty("gap", setting.effort().gap());
    json.writeNumberProperty("oversample", setting.oversample());
    json.writeNumberProperty("ef", setting.ef());
    json.writeNumberProperty("candidates", setting.candidates());
    json.writeNumberProperty("recall", setting.recall());
    json.writeNumberProperty("recall_lower_bound", setting.recallLowerBound());
    json.writeNumberProperty("pages_per_query", setting.pages());
    json.writeNumberProperty("p50_ms", setting.p50Millis());
    json.writeNumberProperty("p99_ms", setting.p99Millis());
    json.writeEndObject();
  }

  /** What can be said of a collection without a word about its records. */
  static JsonObject settings(VectorCollection collection) {
    return json -> {
      json.writeStringProperty("name", collection.name());
      collection
          .settings()
          .byName()
          .forEach(
              (name, value) -> {
                if (value instanceof Number number) {
                  json.writeName(name).writeNumber(number.toString());
                } else {
                  json.writeStringProperty(name, value.toString());
                }
              });
    };
  }

  /** Takes the collection's figures now, so that writing them cannot fail. */
  static JsonObject collection(VectorCollection collection) {
    CollectionStats stats = collection.stats();

    var measured = collection.measuredRecall();
    return json -> {
      settings(collection).writeFields(json);
      json.writeNumberProperty("count", stats.count());
      json.writeNumberProperty("deleted", stats.deleted());
      json.writeNumberProperty("segments", stats.segments());
      json.writeNumberProperty("awaiting_graph", stats.awaitingGraph());
      json.writeBooleanProperty("merges_blocked", stats.mergesBlocked());
      json.writeNumberProperty("ram_bytes", stats.ramBytes());
      json.writeNumberProperty("resident_bytes", stats.residentBytes());
      json.writeNumberProperty("disk_bytes", stats.diskBytes());
      json.writeNumberProperty("log_bytes", stats.logBytes());
      json.writeStringProperty("backoff", stats.prefetchEager() ? "eager" : "quiet");
      if (measured.isPresent()) {
        json.writeObjectPropertyStart("measured_recall");
        json.writeNumberProperty("k", measured.get().k());
        json.writeNumberProperty("recall", measured.get().recall());
        json.writeNumberProperty("queries", measured.get().queries());
        json.writeStringProperty("at", measured.get().at().toString());
        json.writeStringProperty("source", measured.get().source().wireName());
        json.writeEndObject();
      }
    };
  }
}
