package dev.winnow.server.api;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.request.RerankOutcome;
import dev.winnow.indexing.request.RerankSpec;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchProfile;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.indexing.tune.TuneOutcome;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.indexing.tune.Tuner;
import dev.winnow.server.access.Access;
import dev.winnow.server.http.Exchange;
import dev.winnow.server.json.Problem;
import dev.winnow.server.limits.Capacity;
import dev.winnow.server.metrics.ServerMetrics;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The routes that rank. Each receives its body before it takes a turn and replies after giving the
 * turn back, so that no turn is spent waiting for a client.
 */
final class SearchHandlers {
  private final Capacity capacity;
  private final ServerMetrics metrics;
  private final SlowQueryLog slowQueries;

  SearchHandlers(Capacity capacity, ServerMetrics metrics, SlowQueryLog slowQueries) {
    this.capacity = capacity;
    this.metrics = metrics;
    this.slowQueries = slowQueries;
  }

  void search(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    VectorCollection collection;
    Requests.Search search;
    SearchOutcome result;
    try (var _ = capacity.searches().enter()) {
      search = body.parse(Requests::search);
      collection = exchange.collection();
      prepare(exchange, collection, search.request());
      result = collection.searcher().reserving(exchange::reserve).search(search.request());
    }
    long nanos = exchange.elapsedNanos();
    finish(collection, search, nanos, result.profile());
    SearchProfile shown = search.profile() ? result.profile() : null;
    exchange.reply(200, json -> Replies.hits(json, result.hits(), nanos, shown));
  }

  void batch(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    VectorCollection collection;
    List<Requests.Search> searches;
    List<SearchOutcome> results;
    try (var _ = capacity.searches().enter()) {
      searches = body.parse(Requests::batch);
      collection = exchange.collection();
      List<SearchSpec> requests = searches.stream().map(Requests.Search::request).toList();
      requests.forEach(request -> prepare(exchange, collection, request));
      results = collection.searcher().reserving(exchange::reserve).searchAll(requests);
    }
    long nanos = exchange.elapsedNanos();
    for (int i = 0; i < searches.size(); i++) {
      finish(collection, searches.get(i), nanos, results.get(i).profile());
    }
    exchange.reply(
        200,
        json -> {
          json.writeArrayPropertyStart("results");
          for (int i = 0; i < results.size(); i++) {
            SearchOutcome result = results.get(i);
            json.writeStartObject();
            Replies.hits(
                json, result.hits(), nanos, searches.get(i).profile() ? result.profile() : null);
            json.writeEndObject();
          }
          json.writeEndArray();
          Replies.millis(json, "took_ms", nanos);
        });
  }

  void rerank(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    VectorCollection collection;
    Requests.Rerank rerank;
    RerankOutcome result;
    try (var _ = capacity.searches().enter()) {
      rerank = body.parse(Requests::rerank);
      collection = exchange.collection();
      RerankSpec request = rerank.request();
      reserveVectors(exchange, collection, request.include(), request.ids().size());
      requireInTime(request.timeoutMillis(), exchange.elapsedNanos());
      result = collection.searcher().reserving(exchange::reserve).rerank(request);
    }
    long nanos = exchange.elapsedNanos();
    metrics.of(collection.name()).searched(nanos, result.profile());
    slowQueries.reranked(collection.name(), rerank.request(), nanos, result.profile());
    requireInTime(rerank.request().timeoutMillis(), nanos);
    exchange.reply(
        200,
        json -> {
          Replies.hits(json, result.hits(), nanos, rerank.profile() ? result.profile() : null);
          Replies.missing(json, result.missing());
        });
  }

  void tune(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    TuneOutcome result;
    try (var _ = capacity.longJobs().enter()) {
      TuneSpec request = body.parse(Requests::tune);
      if (request.apply()) {
        exchange.granted().require(Access.WRITE);
      }
      result = Tuner.tune(exchange.collection().searcher(), request);
    }
    exchange.reply(200, json -> Replies.tuning(json, result));
  }

  /** Charges the vectors that a reply will hold: ten thousand of them can take 160 MB. */
  static void reserveVectors(
      Exchange exchange, VectorCollection collection, Set<RecordPart> include, int records) {
    if (include.contains(RecordPart.VECTOR)) {
      exchange.reserve((long) records * collection.settings().dimensions() * Float.BYTES);
    }
  }

  private static void prepare(Exchange exchange, VectorCollection collection, SearchSpec search) {
    reserveVectors(exchange, collection, search.include(), search.k());
    requireInTime(search.timeoutMillis(), exchange.elapsedNanos());
  }

  private void finish(
      VectorCollection collection, Requests.Search search, long nanos, SearchProfile profile) {
    metrics.of(collection.name()).searched(nanos, profile);
    slowQueries.searched(collection.name(), search, nanos, profile);
    requireInTime(search.request().timeoutMillis(), nanos);
  }

  /** The searcher times only itself; the client's limit also covers the wait for a turn. */
  private static void requireInTime(@Nullable Long timeoutMillis, long elapsedNanos) {
    if (timeoutMillis != null && elapsedNanos > timeoutMillis * 1_000_000) {
      throw new Problem(
          Problem.Kind.TIMEOUT,
          "the request took longer than timeout_ms = " + timeoutMillis + "; raise it, or retry");
    }
  }
}
