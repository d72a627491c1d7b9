package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.server.json.Excerpts;
import dev.winnow.server.json.JsonObject;
import dev.winnow.server.json.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The routes that deal with a collection as a whole. */
final class CollectionHandlers {
  /** The figures of one collection, which a list holds until its reply is out. */
  private static final int LISTED_BYTES = 256;

  private final Capacity capacity;
  private final ServerMetrics metrics;

  CollectionHandlers(Capacity capacity, ServerMetrics metrics) {
    this.capacity = capacity;
    this.metrics = metrics;
  }

  void list(Exchange exchange) throws IOException {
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
    exchange.reply(
        200,
        json -> {
          json.writeArrayPropertyStart("collections");
          for (JsonObject collection : collections) {
            collection.writeFields(json.writeStartObject());
            json.writeEndObject();
          }
          json.writeEndArray();
          json.writeArrayPropertyStart("damaged");
          damaged.forEach(
              (name, reason) ->
                  json.writeStartObject()
                      .writeStringProperty("name", name)
                      .writeStringProperty("detail", Excerpts.ofMessage(reason))
                      .writeEndObject());
          json.writeEndArray();
        });
  }

  void create(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    try (var _ = capacity.writes().enter()) {
      Requests.Settings settings = body.parse(Requests::settings);
      exchange.catalog().create(exchange.collectionName(), settings.spec(), settings.leftOut());
    }
    exchange.applied(_ -> {}, "the collection exists all the same");
    describe(exchange);
  }

  void change(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    try (var _ = capacity.writes().enter()) {
      double recall = body.parse(Requests::recall);
      exchange.collection().setRecall(recall);
    }
    describe(exchange);
  }

  void describe(Exchange exchange) throws IOException {
    exchange.reply(200, description(exchange, exchange.collection()));
  }

  /** Sizes and measured recall depend on every tenant's records, so a filtered token gets none. */
  private static JsonObject description(Exchange exchange, VectorCollection collection) {
    return exchange.granted().allows(Access.READ)
        ? Replies.collection(collection)
        : Replies.settings(collection);
  }

  void drop(Exchange exchange) throws IOException {
    exchange.receiveNothing();
    String name = exchange.collectionName();
    try (var _ = capacity.writes().enter()) {
      exchange.catalog().drop(name);
    }
    metrics.forget(name);
    exchange.reply(200, json -> json.writeStringProperty("dropped", name));
  }

  void compact(Exchange exchange) throws IOException {
    exchange.receiveNothing();
    try (var _ = capacity.longJobs().enter()) {
      exchange.collection().compact();
    }
    describe(exchange);
  }

  void snapshot(Exchange exchange) throws IOException {
    exchange.receiveNothing();
    try (var _ = capacity.longJobs().enter()) {
      exchange.stream("application/x-tar", exchange.collection()::snapshot);
    }
  }

  void restore(Exchange exchange) throws IOException {
    VectorCollection restored;
    try (InputStream archive = exchange.decoded(exchange.input());
        var _ = capacity.longJobs().enter()) {
      restored = exchange.catalog().restore(exchange.collectionName(), archive);
    } catch (StoreException.NewerFormat e) {
      // Here it is the upload that is at fault, not anything stored.
      throw Problem.invalid(String.valueOf(e.getMessage()));
    }
    exchange.applied(_ -> {}, "the collection was restored all the same");
    exchange.reply(200, Replies.collection(restored));
  }
}
