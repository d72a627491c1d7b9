package dev.winnow.server;

import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.search.RerankOutcome;
import dev.winnow.indexing.search.SearchCancelledException;
import dev.winnow.indexing.search.SearchOutcome;
import dev.winnow.indexing.search.SearchProfile;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.search.SearchTimeoutException;
import dev.winnow.indexing.tune.TuneOutcome;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.indexing.tune.Tuner;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The routes that rank. Each search is counted in the metrics and, if slow, logged. */
final class SearchHandlers {
  private final ServerMetrics metrics;
  private final SlowQueryLog slowQueries;

  SearchHandlers(ServerMetrics metrics, SlowQueryLog slowQueries) {
    this.metrics = metrics;
    this.slowQueries = slowQueries;
  }

  JsonObject search(Exchange exchange, Requests.Search search) {
    admitProfile(exchange, search.profile());
    SearchOutcome result =
        timed(
            exchange,
            List.of(SlowQueryLog.of(search)),
            searcher -> searcher.search(search.request()));
    return hits(exchange, search, result, exchange.elapsedNanos());
  }

  JsonObject batch(Exchange exchange, List<Requests.Search> searches) {
    admitProfile(exchange, searches.stream().anyMatch(Requests.Search::profile));
    List<SearchSpec> requests = searches.stream().map(Requests.Search::request).toList();
    List<JsonObject> described = searches.stream().map(SlowQueryLog::of).toList();
    List<SearchOutcome> results =
        timed(exchange, described, searcher -> searcher.searchAll(requests));
    long nanos = exchange.elapsedNanos();
    List<JsonObject> replies =
        IntStream.range(0, searches.size())
            .mapToObj(i -> hits(exchange, searches.get(i), results.get(i), nanos))
            .toList();
    return json -> {
      Replies.objects(json, "results", replies);
      Replies.millis(json, "took_ms", nanos);
    };
  }

  private JsonObject hits(
      Exchange exchange, Requests.Search search, SearchOutcome result, long nanos) {
    finish(exchange, SlowQueryLog.of(search), nanos, result.profile());
    SearchProfile shown = search.profile() ? result.profile() : null;
    return json -> Replies.hits(json, result.hits(), search.encoding(), nanos, shown);
  }

  JsonObject rerank(Exchange exchange, Requests.Rerank rerank) {
    admitProfile(exchange, rerank.profile());
    JsonObject described = SlowQueryLog.of(rerank.request());
    RerankOutcome result =
        timed(exchange, List.of(described), searcher -> searcher.rerank(rerank.request()));
    long nanos = exchange.elapsedNanos();
    finish(exchange, described, nanos, result.profile());
    SearchProfile shown = rerank.profile() ? result.profile() : null;
    return json -> {
      Replies.hits(json, result.hits(), rerank.encoding(), nanos, shown);
      Replies.missing(json, result.missing());
    };
  }

  JsonObject tune(Exchange exchange, TuneSpec request) {
    if (request.apply()) {
      exchange.granted().require(Access.WRITE);
    }
    TuneOutcome result = exchange.read(searcher -> Tuner.tune(searcher, request));
    return json -> Replies.tuning(json, result);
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
