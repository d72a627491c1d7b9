package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.backup.BackupStatus;
import dev.winnow.indexing.check.CheckOutcome;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.node.ObjectNode;

/** The routes that deal with whole collections, their aliases, and the server that holds them. */
final class CatalogHandlers {

  /** The figures of one collection, which a list holds until its reply is out. */
  private static final int LISTED_BYTES = 256;

  private record Damaged(String name, String detail) {}

  private record Alias(String alias, String collection) {}

  private CatalogHandlers() {}

  static JsonObject list(Exchange exchange) {
    Catalog catalog = exchange.catalog();
    Grant granted = exchange.granted();

    List<JsonObject> collections = new ArrayList<>();
    for (VectorCollection collection : catalog.collections()) {
      if (!granted.covers(collection.name())) {
        continue;
      }
      exchange.reserve(LISTED_BYTES);
      try {
        collections.add(description(exchange, collection));
      } catch (StoreException.NotFound | StoreException.Closed _) {
        // It was dropped or taken for repair a moment ago, so it does not belong in the list.
      }
    }
    List<Damaged> damaged = new ArrayList<>();
    for (Map.Entry<String, String> entry : catalog.damaged().entrySet()) {
      if (granted.covers(entry.getKey())) {
        String detail =
            granted.allows(Access.READ)
                ? Problem.clipped(entry.getValue())
                : "it is damaged or unavailable; ask the server's operator";
        damaged.add(new Damaged(entry.getKey(), detail));
      }
    }
    return json -> {
      JsonObject.objects(json, "collections", collections);
      json.writePOJOProperty("damaged", damaged);
    };
  }

  static JsonObject create(Exchange exchange, SettingsBody settings) {
    if (exchange.catalog().create(exchange.name(), settings.spec(), settings.leftOut())) {
      exchange.logChange("created collection " + exchange.name());
    }
    exchange.applied(_ -> {}, "the collection exists all the same");
    return describe(exchange);
  }

  static JsonObject change(Exchange exchange, double recall) {
    exchange.collection().setRecall(recall);
    return describe(exchange);
  }

  static JsonObject describe(Exchange exchange) {
    return exchange.withCollection(collection -> description(exchange, collection));
  }

  /** Sizes and measured recall depend on every tenant's records, so a filtered token gets none. */
  private static JsonObject description(Exchange exchange, VectorCollection collection) {
    return exchange.granted().allows(Access.READ) ? collection(collection) : settings(collection);
  }

  static JsonObject drop(Exchange exchange) {
    String name = exchange.name();
    exchange.catalog().drop(name);
    exchange.logChange("dropped collection " + name);
    exchange.service.metrics.forget(name);
    return json -> json.writeStringProperty("dropped", name);
  }

  static JsonObject compact(Exchange exchange) {
    exchange.collection().compact();
    return describe(exchange);
  }

  static void snapshot(Exchange exchange, RequestBody request) throws IOException {
    exchange.download("application/x-tar", collection -> collection::snapshot);
  }

  static JsonObject restore(Exchange exchange) throws IOException {
    VectorCollection restored;
    try (InputStream archive = exchange.decodedBody()) {
      restored = exchange.catalog().restore(exchange.name(), archive);
    } catch (StoreException.NewerFormat e) {
      // Here it is the upload that is at fault, not anything stored.
      throw Problem.invalid(String.valueOf(e.getMessage()));
    }
    exchange.logChange("restored collection " + restored.name());
    exchange.applied(_ -> {}, "the collection was restored all the same");
    return collection(restored);
  }

  static JsonObject check(Exchange exchange, RequestBody request) {
    if (request.repair) {
      exchange.granted().require(Access.WRITE);
    }
    Catalog catalog = exchange.catalog();
    CheckOutcome outcome =
        catalog
            .aliases()
            .follow(
                exchange.name(),
                name -> catalog.check(name, request.repair, exchange.caller().hasLeft()));
    return json -> writeCheck(json, outcome);
  }

  private static void writeCheck(JsonGenerator json, CheckOutcome outcome) {
    json.writeNumberProperty("files", outcome.files());
    json.writePOJOProperty("damaged", outcome.damaged());
    json.writeBooleanProperty("repaired", outcome.repaired());
    json.writeNumberProperty("lost", outcome.lost());
    if (outcome.setAside() != null) {
      json.writeBooleanProperty("lost_unknown", outcome.lostUnknown());
      json.writePOJOProperty("lost_ids", outcome.lostIds());
      json.writeStringProperty("set_aside", outcome.setAside());
    }
  }

  /** What can be said of a collection without a word about its records. */
  private static JsonObject settings(VectorCollection collection) {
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
  private static JsonObject collection(VectorCollection collection) {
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

  static JsonObject listAliases(Exchange exchange) {
    List<Alias> aliases =
        exchange.catalog().aliases().all().entrySet().stream()
            .filter(entry -> exchange.granted().covers(entry.getKey()))
            .map(entry -> new Alias(entry.getKey(), entry.getValue()))
            .toList();
    return json -> json.writePOJOProperty("aliases", aliases);
  }

  static JsonObject putAlias(Exchange exchange, RequestBody request) {
    if (!request.has("collection")) {
      throw Problem.invalid("collection is missing; name the one that the alias is to stand for");
    }
    String alias = exchange.name();
    String collection = exchange.catalog().aliases().put(alias, request.collection);
    exchange.logChange("set alias " + alias + " to collection " + collection);
    return json ->
        json.writeStringProperty("alias", alias).writeStringProperty("collection", collection);
  }

  static JsonObject deleteAlias(Exchange exchange) {
    String alias = exchange.name();
    exchange.catalog().aliases().remove(alias);
    exchange.logChange("dropped alias " + alias);
    return json -> json.writeStringProperty("dropped", alias);
  }

  static JsonObject backup(Exchange exchange) {
    BackupStatus status = exchange.catalog().backupStatus();
    return json ->
        json.writeStringProperty("role", status.role().name().toLowerCase(Locale.ROOT))
            .writeNumberProperty("lag_seconds", status.lagSeconds())
            .writeStringProperty("last_error", status.lastError());
  }

  static JsonObject token(Exchange exchange, ObjectNode claims) {
    Tokens.Issued issued = exchange.service.guard.tokens.issue(claims);
    exchange.output.header("Cache-Control", "no-store");
    return json ->
        json.writeStringProperty("token", issued.token())
            .writeStringProperty("expires_at", issued.expires().toString());
  }

  static JsonObject health(Exchange exchange) {
    return json -> json.writeStringProperty("status", "alive");
  }

  static JsonObject ready(Exchange exchange) {
    exchange.catalog();
    return json -> json.writeStringProperty("status", "ready");
  }

  static void scrape(Exchange exchange, RequestBody request) throws IOException {
    ServerMetrics metrics = exchange.service.metrics;
    metrics.sample(exchange.catalog());
    exchange.output.send(200, "text/plain; version=0.0.4; charset=utf-8", metrics::scrape);
  }
}
