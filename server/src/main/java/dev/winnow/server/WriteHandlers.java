package dev.winnow.server;

import static dev.winnow.indexing.search.SearchLimits.MAX_IDS;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.write.RecordCheck;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** The routes that change records. */
final class WriteHandlers {
  static final List<String> REPLACE_FIELDS = List.of("filter", "records");
  static final List<String> UPDATE_FIELDS = List.of("filter", "metadata");

  /** An update holds a few records at a time, and one of 1 MiB takes several times that. */
  private static final int UPDATE_HEAP_BYTES = 4 << 20;

  record Replace(RecordFilter filter, List<BulkRecords.Accepted> records) {}

  record Update(RecordFilter filter, ObjectNode patch) {}

  private final MemoryBudget bulkMemory;
  private final ServerMetrics metrics;
  private final boolean autoCreate;

  WriteHandlers(MemoryBudget bulkMemory, ServerMetrics metrics, boolean autoCreate) {
    this.bulkMemory = bulkMemory;
    this.metrics = metrics;
    this.autoCreate = autoCreate;
  }

  JsonObject bulk(Exchange exchange) throws IOException {
    ClientInput input = exchange.input();
    try (InputStream body = exchange.decoded(input);
        MemoryBudget.Lease memory = bulkMemory.lease()) {
      BulkLoad load = new BulkLoad(exchange, memory, metrics, autoCreate);
      try {
        load.apply(input, body);
      } finally {
        // A failed request also reports the lines it applied, so searches must see those too.
        memory.resize(0);
        if (exchange.parameters().refresh()) {
          load.refresh();
        }
      }
    }
    exchange.tally().requireNoRefusals();
    return exchange.tally();
  }

  JsonObject delete(Exchange exchange, Requests.Delete delete) {
    VectorCollection collection = exchange.collection();
    long deleted =
        switch (delete) {
          // An id that no record could have is simply not found, as in a get.
          case Requests.Delete.Ids(List<String> ids) ->
              collection.write(ids.stream().map(Change.Delete::new).toList()).deleted();
          case Requests.Delete.Matching(RecordFilter filter) -> collection.delete(filter);
          case Requests.Delete.All() -> collection.deleteAll();
        };
    metrics.of(collection.name()).written(0, 0, deleted);
    return finish(
        exchange,
        collection,
        json -> json.writeNumberProperty("deleted", deleted),
        "the delete itself is done and on disk; records deleted: " + deleted);
  }

  /** As with bulk, records create a missing collection, unless the request will be refused. */
  JsonObject replace(Exchange exchange, Replace replace) {
    List<Change.Upsert> records =
        replace.records.stream().map(record -> (Change.Upsert) record.write()).toList();
    String name = exchange.collectionName();
    if (autoCreate && !records.isEmpty() && exchange.catalog().find(name).isEmpty()) {
      replace.records.getFirst().requirePlausibleVector();
      exchange.catalog().getOrCreate(name, RecordCheck.inferSettings(replace.filter, records));
    }
    VectorCollection collection = exchange.collection();
    long deleted = collection.replace(replace.filter, records);
    int upserted = records.size();
    metrics.of(collection.name()).written(upserted, 0, deleted);
    return finish(
        exchange,
        collection,
        json ->
            json.writeNumberProperty("deleted", deleted).writeNumberProperty("upserted", upserted),
        "the replacement itself is done and on disk; records deleted: %d, stored: %d"
            .formatted(deleted, upserted));
  }

  JsonObject update(Exchange exchange, Update update) {
    VectorCollection collection = exchange.collection();
    exchange.reserve(UPDATE_HEAP_BYTES);
    long updated = collection.update(update.filter, update.patch);
    metrics.of(collection.name()).written(0, updated, 0);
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
    if (exchange.parameters().refresh()) {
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

  static Replace readReplace(JsonInput in) {
    RecordFilter filter = null;
    List<BulkRecords.Accepted> records = null;
    for (String field; (field = in.nextField(REPLACE_FIELDS)) != null; ) {
      if (field.equals("filter")) {
        filter = in.filter();
      } else {
        records = in.list(MAX_IDS, () -> BulkRecords.readUpsert(in));
      }
    }
    return new Replace(Requests.required("filter", filter), Requests.required("records", records));
  }

  static Update readUpdate(JsonInput in) {
    RecordFilter filter = null;
    ObjectNode patch = null;
    for (String field; (field = in.nextField(UPDATE_FIELDS)) != null; ) {
      if (field.equals("filter")) {
        filter = in.filter();
      } else {
        patch = in.object();
      }
    }
    return new Update(Requests.required("filter", filter), Requests.required("metadata", patch));
  }
}
