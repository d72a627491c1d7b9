package dev.winnow.server;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.write.RecordCheck;
import java.util.List;

/** The routes that change records, except {@link BulkLoad}. */
final class WriteHandlers {

  /** An update holds a few records at a time, and one of 1 MiB takes several times that. */
  private static final int UPDATE_HEAP_BYTES = 4 << 20;

  private WriteHandlers() {}

  static JsonObject delete(Exchange exchange, RequestBody request) {
    long given = RequestBody.DELETE_RECORDS.stream().filter(request::has).count();
    if (given != 1) {
      throw Problem.invalid(
          given == 0
              ? "one of ids, filter and \"all\": true is required"
              : "give only one of ids, filter and all");
    }
    // A null filter is probably a caller's bug, and ignoring it would widen the request.
    if (request.filterIsNull && request.has("all")) {
      throw Problem.invalid("filter is null beside all; remove it to delete every record");
    }
    VectorCollection collection = exchange.collection();
    long deleted;
    if (request.has("ids")) {
      // An id that no record could have is simply not found, as in a get.
      deleted = collection.write(request.ids.stream().map(Change.Delete::new).toList()).deleted();
    } else {
      deleted = request.has("all") ? collection.deleteAll() : collection.delete(request.filter);
    }
    exchange.service.metrics.of(collection.name()).written(0, 0, deleted);
    return finish(
        exchange,
        collection,
        json -> json.writeNumberProperty("deleted", deleted),
        "the delete itself is done and on disk; records deleted: " + deleted);
  }

  /** As with bulk, records create a missing collection, unless the request will be refused. */
  static JsonObject replace(Exchange exchange, RequestBody replace) {
    replace.require("filter", "records");
    List<Change.Upsert> records =
        replace.records.stream().map(record -> (Change.Upsert) record.write()).toList();
    String name = exchange.name();
    if (exchange.service.autoCreate
        && !records.isEmpty()
        && exchange.catalog().find(name).isEmpty()) {
      replace.records.getFirst().requirePlausibleVector();
      exchange.collectionOrNew(RecordCheck.inferSettings(replace.filter, records));
    }
    VectorCollection collection = exchange.collection();
    long deleted = collection.replace(replace.filter, records);
    int upserted = records.size();
    exchange.service.metrics.of(collection.name()).written(upserted, 0, deleted);
    return finish(
        exchange,
        collection,
        json ->
            json.writeNumberProperty("deleted", deleted).writeNumberProperty("upserted", upserted),
        "the replacement itself is done and on disk; records deleted: %d, stored: %d"
            .formatted(deleted, upserted));
  }

  static JsonObject update(Exchange exchange, RequestBody update) {
    update.require("filter", "metadata");
    VectorCollection collection = exchange.collection();
    // Token vectors make the largest record three times as large.
    exchange.reserve((collection.settings().tokenDimensions() > 0 ? 3L : 1L) * UPDATE_HEAP_BYTES);
    long updated = collection.update(update.filter, update.metadata);
    exchange.service.metrics.of(collection.name()).written(0, updated, 0);
    return finish(
        exchange,
        collection,
        json -> json.writeNumberProperty("updated", updated),
        "the update itself is done and on disk; records updated: " + updated);
  }

  /** Makes a durable change visible. If that fails, the error reply says that the change stands. */
  private static JsonObject finish(
      Exchange exchange, VectorCollection collection, JsonObject counts, String sentence) {
    exchange.applied(counts, sentence);
    if (exchange.wantsRefresh()) {
      collection.refresh();
    }
    return counts;
  }

  static JsonObject refresh(Exchange exchange) {
    return exchange.withCollection(
        collection -> {
          collection.refresh();
          return _ -> {};
        });
  }
}
