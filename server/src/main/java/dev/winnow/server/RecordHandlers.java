package dev.winnow.server;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.request.GetOutcome;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** The routes that write and read records. */
final class RecordHandlers {
  private final Capacity capacity;
  private final ServerMetrics metrics;
  private final boolean autoCreate;

  RecordHandlers(Capacity capacity, ServerMetrics metrics, boolean autoCreate) {
    this.capacity = capacity;
    this.metrics = metrics;
    this.autoCreate = autoCreate;
  }

  void bulk(Exchange exchange) throws IOException {
    boolean refresh = exchange.parameters().refresh();
    ClientInput input = exchange.input();
    try (InputStream body = exchange.decoded(input);
        var _ = capacity.streams().enter();
        MemoryBudget.Lease memory = capacity.bulkMemory().lease()) {
      BulkLoad load = new BulkLoad(exchange, memory, metrics, autoCreate);
      try {
        load.apply(input, body);
      } finally {
        // A failed request also reports the lines it applied, so searches must see those too.
        memory.resize(0);
        if (refresh) {
          load.refresh();
        }
      }
    }
    exchange.tally().requireNoRefusals();
    exchange.reply(200, exchange.tally());
  }

  void get(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    Requests.Get get;
    GetOutcome result;
    try (var _ = capacity.searches().enter()) {
      get = body.parse(Requests::get);
      result = exchange.read(searcher -> searcher.get(get.ids(), get.include()));
    }
    exchange.reply(
        200,
        json -> {
          Replies.records(json, result.records(), get.encoding());
          Replies.missing(json, result.missing());
        });
  }

  void count(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    long count;
    try (var _ = capacity.searches().enter()) {
      RecordFilter filter = body.parse(Requests::count);
      count = exchange.read(searcher -> searcher.count(filter));
    }
    exchange.reply(200, json -> json.writeNumberProperty("count", count));
  }

  void delete(Exchange exchange) throws IOException {
    boolean refresh = exchange.parameters().refresh();
    Exchange.JsonBody body = exchange.receiveJson();
    long deleted;
    try (var _ = capacity.writes().enter()) {
      Requests.Delete delete = body.parse(Requests::delete);
      VectorCollection collection = exchange.collection();
      deleted =
          switch (delete) {
            // An id that no record could have is simply not found, as in a get.
            case Requests.Delete.Ids(List<String> ids) ->
                collection.write(ids.stream().map(Change.Delete::new).toList()).deleted();
            case Requests.Delete.Matching(RecordFilter filter) -> collection.delete(filter);
            case Requests.Delete.All() -> collection.deleteAll();
          };
      metrics.of(collection.name()).written(0, 0, deleted);
      exchange.applied(
          json -> json.writeNumberProperty("deleted", deleted),
          "the delete itself is done and on disk; records deleted: " + deleted);
      if (refresh) {
        collection.refresh();
      }
    }
    exchange.reply(200, json -> json.writeNumberProperty("deleted", deleted));
  }

  void refresh(Exchange exchange) throws IOException {
    exchange.receiveNothing();
    try (var _ = capacity.writes().enter()) {
      exchange.collection().refresh();
    }
    exchange.reply(200, _ -> {});
  }
}
