package dev.winnow.server;

import static dev.winnow.server.Access.ADMIN;
import static dev.winnow.server.Access.METRICS;
import static dev.winnow.server.Access.NAMES;
import static dev.winnow.server.Access.NONE;
import static dev.winnow.server.Access.READ;
import static dev.winnow.server.Access.SCOPED_READ;
import static dev.winnow.server.Access.WRITE;
import static dev.winnow.server.RequestBody.ALIAS;
import static dev.winnow.server.RequestBody.BATCH;
import static dev.winnow.server.RequestBody.CHECK;
import static dev.winnow.server.RequestBody.COUNT;
import static dev.winnow.server.RequestBody.DELETE_RECORDS;
import static dev.winnow.server.RequestBody.EMPTY;
import static dev.winnow.server.RequestBody.EXPORT;
import static dev.winnow.server.RequestBody.FACET;
import static dev.winnow.server.RequestBody.GET_IDS;
import static dev.winnow.server.RequestBody.LIST;
import static dev.winnow.server.RequestBody.REPLACE;
import static dev.winnow.server.RequestBody.RERANK;
import static dev.winnow.server.RequestBody.SEARCH;
import static dev.winnow.server.RequestBody.UPDATE;
import static org.eclipse.jetty.http.HttpMethod.DELETE;
import static org.eclipse.jetty.http.HttpMethod.GET;
import static org.eclipse.jetty.http.HttpMethod.PATCH;
import static org.eclipse.jetty.http.HttpMethod.POST;
import static org.eclipse.jetty.http.HttpMethod.PUT;

import dev.winnow.indexing.tune.TuneSpec;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.io.function.IOBiConsumer;
import org.apache.commons.io.function.IOFunction;
import org.eclipse.jetty.http.HttpMethod;

/**
 * Each route with the access that it needs, the gate that bounds it, its parser and its handler. A
 * test holds this table equal to {@code openapi.json}.
 */
final class Routes {
  private static final String COLLECTION = "/collections/{name}";

  /** A tune may wait for the cores this long. Its gate already bounds how many there are. */
  private static final Duration TUNE_WAIT = Duration.ofHours(1);

  /** Reads on one route with like demands take like times. Batches are told apart by size. */
  private record ReadKind(Object route, boolean exact, int size) {}

  private final List<Route> routes = new ArrayList<>();
  private final Scheduler scheduler;

  private Routes(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  static List<Route> all(
      Capacity capacity,
      ServerMetrics metrics,
      SlowQueryLog slowQueries,
      Tokens tokens,
      boolean autoCreate) {
    var table = new Routes(capacity.searches());
    table.addReads(capacity, new SearchHandlers(metrics, slowQueries));
    table.addWrites(capacity, new WriteHandlers(capacity.bulkMemory(), metrics, autoCreate));
    table.addCollections(capacity, metrics);
    table.addServer(capacity, metrics, tokens);
    return List.copyOf(table.routes);
  }

  private void addReads(Capacity capacity, SearchHandlers search) {
    each(POST, "/search", SCOPED_READ, read(SEARCH, search::search));
    each(POST, "/search/batch", SCOPED_READ, read(BATCH, search::batch));
    each(POST, "/rerank", SCOPED_READ, read(RERANK, search::rerank));
    each(POST, "/get", SCOPED_READ, read(GET_IDS, BrowseHandlers::get));
    each(POST, "/count", SCOPED_READ, read(COUNT, BrowseHandlers::count));
    each(POST, "/list", SCOPED_READ, read(LIST, BrowseHandlers::list));
    each(POST, "/facet", SCOPED_READ, read(FACET, BrowseHandlers::facet));
    each(POST, "/tune", READ, tune(capacity.longJobs(), search));
    Route.Handler exportByUrl = download(capacity.exports(), EMPTY, BrowseHandlers::export);
    each(GET, "/export", SCOPED_READ, exportByUrl, "filter", "vector_format");
    each(
        POST, "/export", SCOPED_READ, download(capacity.exports(), EXPORT, BrowseHandlers::export));
  }

  private void addWrites(Capacity capacity, WriteHandlers write) {
    Gate writes = capacity.writes();
    each(POST, "/bulk", WRITE, upload(capacity.streams(), write::bulk), "refresh");
    each(POST, "/delete", WRITE, json(writes, DELETE_RECORDS, write::delete), "refresh");
    each(POST, "/replace", WRITE, json(writes, REPLACE, write::replace), "refresh");
    each(POST, "/update", WRITE, json(writes, UPDATE, write::update), "refresh");
    each(POST, "/refresh", WRITE, noBody(writes, WriteHandlers::refresh));
  }

  private void addCollections(Capacity capacity, ServerMetrics metrics) {
    Gate writes = capacity.writes();
    Gate jobs = capacity.longJobs();
    add(GET, "/collections", NAMES, atOnce(CollectionHandlers::list));
    add(GET, COLLECTION, SCOPED_READ, atOnce(CollectionHandlers::describe));
    add(PUT, COLLECTION, WRITE, json(writes, SettingsBody::read, CollectionHandlers::create));
    add(DELETE, COLLECTION, WRITE, noBody(writes, ex -> CollectionHandlers.drop(ex, metrics)));
    add(
        PATCH,
        COLLECTION,
        WRITE,
        json(writes, SettingsBody::readRecall, CollectionHandlers::change));
    each(POST, "/compact", WRITE, noBody(jobs, CollectionHandlers::compact));
    each(POST, "/check", READ, json(jobs, CHECK, CollectionHandlers::check));
    each(GET, "/snapshot", READ, download(jobs, EMPTY, (ex, _) -> CollectionHandlers.snapshot(ex)));
    each(PUT, "/snapshot", WRITE, upload(jobs, CollectionHandlers::restore));
    add(GET, "/aliases", NAMES, atOnce(AdminHandlers::listAliases));
    add(PUT, "/aliases/{alias}", ADMIN, json(writes, ALIAS, AdminHandlers::putAlias));
    add(DELETE, "/aliases/{alias}", ADMIN, noBody(writes, AdminHandlers::deleteAlias));
  }

  private void addServer(Capacity capacity, ServerMetrics metrics, Tokens tokens) {
    // Someone waits for a token in order to search, so it must not queue behind writes.
    JsonInput.Shape<Tokens.Issued> issue = in -> tokens.issue(Claims.requested(in));
    add(POST, "/tokens", ADMIN, json(capacity.tokens(), issue, AdminHandlers::token));
    add(GET, "/health", NONE, exchange -> exchange.reply(status("alive")));
    add(GET, "/ready", NONE, Routes::ready);
    add(GET, "/backup", METRICS, atOnce(AdminHandlers::backup));
    add(
        GET,
        "/metrics",
        METRICS,
        download(capacity.scrapes(), EMPTY, (ex, _) -> scrape(ex, metrics)));
    add(GET, "/openapi.json", NONE, StaticFiles::openApi);
    add(GET, "/", NONE, StaticFiles::consolePage);
    add(GET, "/console/<file>", NONE, StaticFiles::consoleAsset);
  }

  private void add(
      HttpMethod method, String path, Access access, Route.Handler handler, String... parameters) {
    routes.add(new Route(method, path, access, List.of(parameters), handler));
  }

  /** Adds a route under each collection's path, and at the root for the default collection. */
  private void each(
      HttpMethod method, String path, Access access, Route.Handler handler, String... parameters) {
    add(method, path, access, handler, parameters);
    add(method, COLLECTION + path, access, handler, parameters);
  }

  /**
   * Answers a JSON request. The permit is taken after the body has arrived and released before the
   * reply is sent, so that a slow client never holds one.
   */
  private static <T> Route.Handler json(
      Gate gate, JsonInput.Shape<T> shape, BiFunction<Exchange, T, JsonObject> handler) {
    return exchange -> {
      Supplier<T> request = exchange.receiveJson(shape);
      JsonObject reply;
      try (var _ = gate.enter()) {
        reply = handler.apply(exchange, request.get());
      }
      exchange.reply(reply);
    };
  }

  private static Route.Handler json(
      Gate gate, List<String> fields, BiFunction<Exchange, RequestBody, JsonObject> handler) {
    return json(gate, in -> new RequestBody(in, fields), handler);
  }

  /** Answers a read, which is parsed and run in a turn. A slow client never holds one. */
  private Route.Handler read(
      List<String> fields, BiFunction<Exchange, RequestBody, JsonObject> handler) {
    int fieldDepth = fields.equals(BATCH) ? Demand.BATCHED : Demand.SINGLE;
    JsonInput.Shape<RequestBody> shape = in -> new RequestBody(in, fields);
    return exchange -> {
      Supplier<RequestBody> request = exchange.receiveJson(shape);
      Demand demand = exchange.demand(fieldDepth);
      var kind = new ReadKind(handler, demand.exact(), Integer.highestOneBit(demand.searches()));
      JsonObject reply;
      try (var turn =
          exchange.takeTurn(scheduler, kind, demand.timeoutMillis(), Capacity.SHORT_WAIT)) {
        reply = handler.apply(exchange, request.get());
        turn.complete();
      }
      exchange.reply(reply);
    };
  }

  private Route.Handler tune(Gate gate, SearchHandlers search) {
    return json(
        gate,
        RequestBody.TUNE,
        (exchange, request) -> {
          TuneSpec spec = request.tuneSpec();
          try (var _ = exchange.takeTurn(scheduler, "tune", 0, TUNE_WAIT)) {
            return search.tune(exchange, spec);
          }
        });
  }

  private static Route.Handler noBody(Gate gate, Function<Exchange, JsonObject> handler) {
    return json(gate, EMPTY, (exchange, _) -> handler.apply(exchange));
  }

  private static Route.Handler atOnce(Function<Exchange, JsonObject> handler) {
    return exchange -> exchange.reply(handler.apply(exchange));
  }

  /** A body of any length is worked on as it arrives, so the permit is held meanwhile. */
  private static Route.Handler upload(Gate gate, IOFunction<Exchange, JsonObject> handler) {
    return exchange -> {
      JsonObject reply;
      try (var _ = gate.enter()) {
        reply = handler.apply(exchange);
      }
      exchange.reply(reply);
    };
  }

  /** A reply of any length is produced as it is sent, so the permit is held meanwhile. */
  private static Route.Handler download(
      Gate gate, List<String> fields, IOBiConsumer<Exchange, RequestBody> handler) {
    return exchange -> {
      Supplier<RequestBody> request = exchange.receiveJson(in -> new RequestBody(in, fields));
      try (var _ = gate.enter()) {
        handler.accept(exchange, request.get());
      }
    };
  }

  private static void ready(Exchange exchange) throws IOException {
    exchange.catalog();
    exchange.reply(status("ready"));
  }

  private static JsonObject status(String status) {
    return json -> json.writeStringProperty("status", status);
  }

  private static void scrape(Exchange exchange, ServerMetrics metrics) throws IOException {
    metrics.sample(exchange.catalog());
    exchange.output.send(200, "text/plain; version=0.0.4; charset=utf-8", metrics::scrape);
  }
}
