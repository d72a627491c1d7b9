package dev.winnow.server;

import dev.winnow.indexing.request.RerankOutcome;
import dev.winnow.indexing.request.RerankSpec;
import dev.winnow.indexing.request.SearchCancelledException;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchProfile;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.indexing.request.SearchTimeoutException;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.tune.TuneOutcome;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.indexing.tune.Tuner;
import dev.winnow.server.json.JsonObject;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;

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
    Requests.Search search;
    SearchOutcome result;
    try (var _ = capacity.searches().enter()) {
      search = body.parse(Requests::search);
      admitProfile(exchange, search.profile());
      result =
          timed(
              exchange,
              List.of(SlowQueryLog.of(search)),
              searcher -> searcher.search(search.request()));
    }
    long nanos = exchange.elapsedNanos();
    finish(exchange, SlowQueryLog.of(search), nanos, result.profile());
    SearchProfile shown = search.profile() ? result.profile() : null;
    exchange.reply(200, json -> Replies.hits(json, result.hits(), search.encoding(), nanos, shown));
  }

  void batch(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    List<Requests.Search> searches;
    List<SearchOutcome> results;
    try (var _ = capacity.searches().enter()) {
      searches = body.parse(Requests::batch);
      admitProfile(exchange, searches.stream().anyMatch(Requests.Search::profile));
      List<SearchSpec> requests = searches.stream().map(Requests.Search::request).toList();
      List<JsonObject> described = searches.stream().map(SlowQueryLog::of).toList();
      results = timed(exchange, described, searcher -> searcher.searchAll(requests));
    }
    long nanos = exchange.elapsedNanos();
    for (int i = 0; i < searches.size(); i++) {
      finish(exchange, SlowQueryLog.of(searches.get(i)), nanos, results.get(i).profile());
    }
    exchange.reply(
        200,
        json -> {
          json.writeArrayPropertyStart("results");
          for (int i = 0; i < results.size(); i++) {
            SearchOutcome result = results.get(i);
            Requests.Search search = searches.get(i);
            SearchProfile shown = search.profile() ? result.profile() : null;
            json.writeStartObject();
            Replies.hits(json, result.hits(), search.encoding(), nanos, shown);
            json.writeEndObject();
          }
          json.writeEndArray();
          Replies.millis(json, "took_ms", nanos);
        });
  }

  void rerank(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    Requests.Rerank rerank;
    RerankOutcome result;
    try (var _ = capacity.searches().enter()) {
      rerank = body.parse(Requests::rerank);
      admitProfile(exchange, rerank.profile());
      RerankSpec request = rerank.request();
      result =
          timed(exchange, List.of(SlowQueryLog.of(request)), searcher -> searcher.rerank(request));
    }
    long nanos = exchange.elapsedNanos();
    finish(exchange, SlowQueryLog.of(rerank.request()), nanos, result.profile());
    exchange.reply(
        200,
        json -> {
          SearchProfile shown = rerank.profile() ? result.profile() : null;
          Replies.hits(json, result.hits(), rerank.encoding(), nanos, shown);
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
      result = exchange.read(searcher -> Tuner.tune(searcher, request));
    }
    exchange.reply(200, json -> Replies.tuning(json, result));
  }

  /** A profile counts work on all records, also on those that a token's filter hides. */
  private static void admitProfile(Exchange exchange, boolean wanted) {
    if (wanted) {
      exchange.granted().require(Access.READ);
    }
  }

  /** Runs searches. If they are cut short, that shows in the histogram and the slow log too. */
  private <T> T timed(
      Exchange exchange, List<JsonObject> searches, Function<CollectionSearcher, T> run) {
    try {
      return exchange.read(run);
    } catch (SearchTimeoutException | SearchCancelledException e) {
      long nanos = exchange.elapsedNanos();
      for (JsonObject search : searches) {
        metrics.of(exchange.readFrom()).cutShort(nanos);
        slowQueries.cutShort(
            exchange.readFrom(), search, nanos, e instanceof SearchTimeoutException);
      }
      throw e;
    }
  }

  private void finish(Exchange exchange, JsonObject search, long nanos, SearchProfile profile) {
    metrics.of(exchange.readFrom()).searched(nanos, profile);
    slowQueries.searched(exchange.readFrom(), search, nanos, profile);
  }
}
