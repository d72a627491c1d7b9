package dev.winnow.server;

import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.search.SearchCancelledException;
import dev.winnow.indexing.search.SearchOutcome;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.search.SearchTimeoutException;
import dev.winnow.indexing.tune.TuneOutcome;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.indexing.tune.Tuner;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The routes that rank. Each search is counted in the metrics and, if slow, logged. */
final class SearchHandlers {
  private final ServerMetrics metrics;
  private final SlowQueryLog slowQueries;

  SearchHandlers(ServerMetrics metrics, SlowQueryLog slowQueries) {
    this.metrics = metrics;
    this.slowQueries = slowQueries;
  }

  JsonObject search(Exchange exchange, RequestBody request) {
    SearchSpec spec = request.spec();
    return run(exchange, List.of(request), searcher -> List.of(searcher.search(spec))).getFirst();
  }

  JsonObject batch(Exchange exchange, RequestBody request) {
    request.require("searches");
    List<SearchSpec> specs = request.searches.stream().map(RequestBody::spec).toList();
    List<JsonObject> results =
        run(exchange, request.searches, searcher -> searcher.searchAll(specs));
    long nanos = exchange.elapsedNanos();
    return json -> {
      Replies.objects(json, "results", results);
      Replies.millis(json, "took_ms", nanos);
    };
  }

  JsonObject rerank(Exchange exchange, RequestBody request) {
    request.require("ids");
    return search(exchange, request);
  }

  JsonObject tune(Exchange exchange, TuneSpec request) {
    if (request.apply()) {
      exchange.granted().require(Access.WRITE);
    }
    TuneOutcome result = exchange.read(searcher -> Tuner.tune(searcher, request));
    return json -> Replies.tuning(json, result);
  }

  /**
   * Runs searches, counts and logs each whether it ends or is cut short, and returns the replies.
   */
  private List<JsonObject> run(
      Exchange exchange,
      List<RequestBody> requests,
      Function<CollectionSearcher, List<SearchOutcome>> searches) {
    for (RequestBody request : requests) {
      if (request.profile) {
        // A profile counts work on all records, also on those that a token's filter hides.
        exchange.granted().require(Access.READ);
      }
    }
    List<SearchOutcome> outcomes;
    try {
      outcomes = exchange.read(searches);
    } catch (SearchTimeoutException | SearchCancelledException e) {
      long nanos = exchange.elapsedNanos();
      for (RequestBody request : requests) {
        metrics.of(exchange.readFrom()).cutShort(nanos);
        slowQueries.cutShort(
            exchange.readFrom(), request, nanos, e instanceof SearchTimeoutException);
      }
      throw e;
    }
    long nanos = exchange.elapsedNanos();
    List<JsonObject> replies = new ArrayList<>();
    for (RequestBody request : requests) {
      SearchOutcome outcome = outcomes.get(replies.size());
      metrics.of(exchange.readFrom()).searched(nanos, outcome);
      slowQueries.searched(exchange.readFrom(), request, nanos, outcome);
      replies.add(json -> Replies.hits(json, request, outcome, nanos));
    }
    return replies;
  }
}
