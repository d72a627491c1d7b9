package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.ExportFormat;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.search.GetOutcome;
import dev.winnow.indexing.search.ListOutcome;
import dev.winnow.indexing.search.SearchCancelledException;
import dev.winnow.indexing.search.SearchOutcome;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.search.SearchTimeoutException;
import dev.winnow.indexing.search.ValueCount;
import dev.winnow.indexing.tune.TuneOutcome;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.indexing.tune.Tuner;
import dev.winnow.rerank.Profile;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.SerializedString;

/** The routes that read records. Each search is counted in the metrics and, if slow, logged. */
final class ReadHandlers {
  private static final SerializableString ID = new SerializedString("id");
  private static final SerializableString SCORE = new SerializedString("score");

  /** A tune may wait for the cores this long. Its gate already bounds how many there are. */
  private static final Duration TUNE_WAIT = Duration.ofHours(1);

  private ReadHandlers() {}

  static JsonObject search(Exchange exchange, RequestBody request) {
    SearchSpec spec = request.spec();
    return run(exchange, List.of(request), searcher -> List.of(searcher.search(spec))).getFirst();
  }

  static JsonObject batch(Exchange exchange, RequestBody request) {
    request.require("searches");
    List<SearchSpec> specs = request.searches.stream().map(RequestBody::spec).toList();
    List<JsonObject> results =
        run(exchange, request.searches, searcher -> searcher.searchAll(specs));
    long nanos = exchange.elapsedNanos();
    return json -> {
      JsonObject.objects(json, "results", results);
      JsonObject.millis(json, "took_ms", nanos);
    };
  }

  static JsonObject rerank(Exchange exchange, RequestBody request) {
    request.require("ids");
    return search(exchange, request);
  }

  static JsonObject tune(Exchange exchange, RequestBody request) {
    TuneSpec spec = request.tuneSpec();
    if (spec.apply()) {
      exchange.granted().require(Access.WRITE);
    }
    try (var _ = exchange.takeTurn("tune", 0, TUNE_WAIT)) {
      TuneOutcome result = exchange.read(searcher -> Tuner.tune(searcher, spec));
      return json -> tuning(json, result);
    }
  }

  /**
   * Runs searches, counts and logs each whether it ends or is cut short, and returns the replies.
   */
  private static List<JsonObject> run(
      Exchange exchange,
      List<RequestBody> requests,
      Function<CollectionSearcher, List<SearchOutcome>> searches) {
    for (RequestBody request : requests) {
      if (request.profile) {
        // A profile counts work on all records, also on those that a token's filter hides.
        exchange.granted().require(Access.READ);
      }
    }
    List<SearchOutcome> outcomes;
    try {
      outcomes = exchange.read(searches);
    } catch (SearchTimeoutException | SearchCancelledException e) {
      long nanos = exchange.elapsedNanos();
      for (RequestBody request : requests) {
        exchange.service.metrics.of(exchange.readFrom()).cutShort(nanos);
        exchange.service.slowQueries.cutShort(
            exchange.readFrom(), request, nanos, e instanceof SearchTimeoutException);
      }
      throw e;
    }
    long nanos = exchange.elapsedNanos();
    List<JsonObject> replies = new ArrayList<>();
    for (RequestBody request : requests) {
      SearchOutcome outcome = outcomes.get(replies.size());
      exchange.service.metrics.of(exchange.readFrom()).searched(nanos, outcome);
      exchange.service.slowQueries.searched(exchange.readFrom(), request, nanos, outcome);
      replies.add(json -> hits(json, request, outcome, nanos));
    }
    return replies;
  }

  static JsonObject get(Exchange exchange, RequestBody request) {
    request.require("ids");
    GetOutcome result = exchange.read(searcher -> searcher.get(request.ids, request.include));
    return json -> {
      records(json, result.records(), request.encoding);
      json.writePOJOProperty("missing", result.missing());
    };
  }

  static JsonObject count(Exchange exchange, RequestBody request) {
    long count = exchange.read(searcher -> searcher.count(request.filter));
    return json -> json.writeNumberProperty("count", count);
  }

  static JsonObject list(Exchange exchange, RequestBody request) {
    ListOutcome result =
        exchange.read(
            searcher ->
                searcher.list(request.filter, request.limit, request.after, request.include));
    return json -> {
      records(json, result.records(), request.encoding);
      if (result.next() != null) {
        json.writeStringProperty("next", result.next());
      }
    };
  }

  static JsonObject facet(Exchange exchange, RequestBody request) {
    request.require("key");
    List<ValueCount> values =
        exchange.read(searcher -> searcher.facet(request.key, request.filter, request.limit));
    return json -> json.writePOJOProperty("values", values);
  }

  /** A GET has its fields in the URL. A POST has them in its body, where a filter may be longer. */
  static void export(Exchange exchange, RequestBody request) throws IOException {
    String filter = exchange.parameter("filter");
    if (filter != null) {
      request.filter = filterParameter(filter);
    }
    String format = exchange.parameter("vector_format");
    if (format != null) {
      request.encoding = encodingParameter(format);
    }
    exchange.download(
        "application/x-ndjson",
        collection ->
            out -> collection.export(exchange.caller(), request.filter, request.encoding, out));
  }

  private static RecordFilter filterParameter(String json) {
    // An empty value is more likely an unset variable than a request to export every tenant.
    if (json.isBlank()) {
      throw Problem.invalid("the query parameter filter is empty; leave it out to export all");
    }
    byte[] utf8 = json.getBytes(UTF_8);
    try {
      return JsonInput.readBody(utf8, utf8.length, _ -> {}, JsonInput::filter);
    } catch (Problem e) {
      throw Problem.invalid(e.detail.replaceFirst("^the body", "the query parameter filter"));
    }
  }

  private static VectorEncoding encodingParameter(String name) {
    return switch (name) {
      case "array" -> VectorEncoding.ARRAY;
      case "base64" -> VectorEncoding.BASE64;
      default ->
          throw Problem.invalid("vector_format must be array or base64, not " + Excerpt.of(name));
    };
  }

  private static void hits(
      JsonGenerator json, RequestBody request, SearchOutcome outcome, long nanos) {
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
    JsonObject.millis(json, "took_ms", nanos);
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

  private static void records(
      JsonGenerator json, List<FetchedRecord> records, VectorEncoding encoding) {
    json.writeArrayPropertyStart("records");
    for (FetchedRecord record : records) {
      json.writeStartObject();
      json.writeName(ID).writeString(record.id());
      ExportFormat.writeParts(json, encoding, record);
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
    JsonObject.millis(json, "search_ms", profile.searchNanos());
    JsonObject.millis(json, "rescore_ms", profile.rescoreNanos());
    JsonObject.millis(json, "fetch_ms", outcome.fetchNanos());
    json.writeEndObject();
  }

  private static void tuning(JsonGenerator json, TuneOutcome result) {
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
}
