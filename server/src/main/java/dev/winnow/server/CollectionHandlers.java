package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.check.CheckOutcome;
import dev.winnow.indexing.check.Finding;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import tools.jackson.core.JsonGenerator;

/** The routes that deal with a collection as a whole. */
final class CollectionHandlers {

  /** The figures of one collection, which a list holds until its reply is out. */
  private static final int LISTED_BYTES = 256;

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
    Map<String, String> damaged = catalog.damaged();
    damaged.keySet().removeIf(name -> !granted.covers(name));
    if (!granted.allows(Access.READ)) {
      damaged.replaceAll((_, _) -> "it is damaged or unavailable; ask the server's operator");
    }
    return json -> {
      Replies.objects(json, "collections", collections);
      json.writeArrayPropertyStart("damaged");
      damaged.forEach(
          (name, reason) ->
              json.writeStartObject()
                  .writeStringProperty("name", name)
                  .writeStringProperty("detail", Excerpts.ofMessage(reason))
                  .writeEndObject());
      json.writeEndArray();
    };
  }

  static JsonObject create(Exchange exchange, Requests.Settings settings) {
    exchange.catalog().create(exchange.collectionName(), settings.spec(), settings.leftOut());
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
    String name = exchange.collectionName();
    exchange.catalog().drop(name);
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
    try (InputStream archive = exchange.decoded(exchange.input())) {
      restored = exchange.catalog().restore(exchange.collectionName(), archive);
    } catch (StoreException.NewerFormat e) {
      // Here it is the upload that is at fault, not anything stored.
      throw Problem.invalid(String.valueOf(e.getMessage()));
    }
    exchange.applied(_ -> {}, "the collection was restored all the same");
    return Replies.collection(restored);
  }

  static JsonObject check(Exchange exchange, boolean repair) {
    if (repair) {
      exchange.granted().require(Access.WRITE);
    }
    Catalog catalog = exchange.catalog();
    CheckOutcome outcome =
        catalog
            .aliases()
            .follow(
                exchange.collectionName(),
                name -> catalog.check(name, repair, exchange.caller().hasLeft()));
    return json -> writeCheck(json, outcome);
  }

  static boolean wantsRepair(JsonInput in) {
    return Objects.requireNonNullElse(in.only("repair", in::bool), false);
  }

  private static void writeCheck(JsonGenerator json, CheckOutcome outcome) {
    json.writeNumberProperty("files", outcome.files());
    json.writeArrayPropertyStart("damaged");
    for (Finding finding : outcome.damaged()) {
      json.writeStartObject()
          .writeStringProperty("file", finding.file())
          .writeStringProperty("detail", Excerpts.ofMessage(finding.detail()))
          .writeEndObject();
    }
    json.writeEndArray();
    json.writeBooleanProperty("repaired", outcome.repaired());
    json.writeNumberProperty("lost", outcome.lost());
    if (outcome.setAside() != null) {
      json.writeBooleanProperty("lost_unknown", outcome.lostUnknown());
      json.writeArrayPropertyStart("lost_ids");
      outcome.lostIds().forEach(json::writeString);
      json.writeEndArray();
      json.writeStringProperty("set_aside", outcome.setAside());
    }
  }
}
