package dev.winnow.server;

import static dev.winnow.indexing.request.SearchLimits.MAX_IDS;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.write.RecordCheck;
import dev.winnow.server.json.JsonInput;
import dev.winnow.server.json.JsonObject;
import java.io.IOException;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** The routes that rewrite the records that a filter matches, all or nothing. */
final class ChangeHandlers {
  static final List<String> REPLACE_FIELDS = List.of("filter", "records");
  static final List<String> UPDATE_FIELDS = List.of("filter", "metadata");

  /** An update holds a few records at a time, and one of 1 MiB takes several times that. */
  private static final int UPDATE_HEAP_BYTES = 4 << 20;

  private record Replace(RecordFilter filter, List<Change.Upsert> records) {}

  private record Update(RecordFilter filter, ObjectNode patch) {}

  private final Capacity capacity;
  private final ServerMetrics metrics;
  private final boolean autoCreate;

  ChangeHandlers(Capacity capacity, ServerMetrics metrics, boolean autoCreate) {
    this.capacity = capacity;
    this.metrics = metrics;
    this.autoCreate = autoCreate;
  }

  void replace(Exchange exchange) throws IOException {
    boolean refresh = exchange.parameters().refresh();
    Exchange.JsonBody body = exchange.receiveJson();
    JsonObject counts;
    try (var _ = capacity.writes().enter()) {
      Replace replace = body.parse(ChangeHandlers::readReplace);
      VectorCollection collection = target(exchange, replace);
      long deleted = collection.replace(replace.filter, replace.records);
      int upserted = replace.records.size();
      metrics.of(collection.name()).written(upserted, 0, deleted);
      counts =
          json -> {
            json.writeNumberProperty("deleted", deleted);
            json.writeNumberProperty("upserted", upserted);
          };
      exchange.applied(
          counts,
          "the replacement itself is done and on disk; records deleted: %d, stored: %d"
              .formatted(deleted, upserted));
      if (refresh) {
        collection.refresh();
      }
    }
    exchange.reply(200, counts);
  }

  /** As with bulk, records create a missing collection, unless the request will be refused. */
  private VectorCollection target(Exchange exchange, Replace replace) {
    String name = exchange.collectionName();
    if (!autoCreate || replace.records.isEmpty() || exchange.catalog().find(name).isPresent()) {
      return exchange.collection();
    }
    return exchange
        .catalog()
        .getOrCreate(name, RecordCheck.inferSettings(replace.filter, replace.records));
  }

  void update(Exchange exchange) throws IOException {
    boolean refresh = exchange.parameters().refresh();
    Exchange.JsonBody body = exchange.receiveJson();
    JsonObject counts;
    try (var _ = capacity.writes().enter()) {
      Update update = body.parse(ChangeHandlers::readUpdate);
      VectorCollection collection = exchange.collection();
      exchange.reserve(UPDATE_HEAP_BYTES);
      long updated = collection.update(update.filter, update.patch);
      metrics.of(collection.name()).written(0, updated, 0);
      counts = json -> json.writeNumberProperty("updated", updated);
      exchange.applied(
          counts, "the update itself is done and on disk; records updated: " + updated);
      if (refresh) {
        collection.refresh();
      }
    }
    exchange.reply(200, counts);
  }

  private static Replace readReplace(JsonInput in) {
    RecordFilter filter = null;
    List<Change.Upsert> records = null;
    for (String field; (field = in.nextField(REPLACE_FIELDS)) != null; ) {
      if (field.equals("filter")) {
        filter = in.filter();
      } else {
        records = in.list(MAX_IDS, () -> BulkRecords.readUpsert(in));
      }
    }
    return new Replace(Requests.required("filter", filter), Requests.required("records", records));
  }

  private static Update readUpdate(JsonInput in) {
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
