package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.check.CheckOutcome;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JsonGenerator;

/** The routes that deal with a collection as a whole. */
final class CollectionHandlers {

  /** The figures of one collection, which a list holds until its reply is out. */
  private static final int LISTED_BYTES = 256;

  private record Damaged(String name, String detail) {}

  private CollectionHandlers() {}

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
      Replies.objects(json, "collections", collections);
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
    return exchange.granted().allows(Access.READ)
        ? Replies.collection(collection)
        : Replies.settings(collection);
  }

  static JsonObject drop(Exchange exchange, ServerMetrics metrics) {
    String name = exchange.name();
    exchange.catalog().drop(name);
    exchange.logChange("dropped collection " + name);
    metrics.forget(name);
    return json -> json.writeStringProperty("dropped", name);
  }

  static JsonObject compact(Exchange exchange) {
    exchange.collection().compact();
    return describe(exchange);
  }

  static void snapshot(Exchange exchange) throws IOException {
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
    return Replies.collection(restored);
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
}
