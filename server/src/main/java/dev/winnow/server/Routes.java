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
import static io.javalin.http.HandlerType.DELETE;
import static io.javalin.http.HandlerType.GET;
import static io.javalin.http.HandlerType.PATCH;
import static io.javalin.http.HandlerType.POST;
import static io.javalin.http.HandlerType.PUT;

import io.javalin.http.HandlerType;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.io.function.IOBiConsumer;
import org.apache.commons.io.function.IOFunction;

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

  private Routes() {}

  static List<Route> all(
      Capacity capacity,
      ServerMetrics metrics,
      SlowQueryLog slowQueries,
      Tokens tokens,
      boolean autoCreate) {
    var search = new SearchHandlers(metrics, slowQueries);
    var write = new WriteHandlers(capacity.bulkMemory(), metrics, autoCreate);
    Scheduler reads = capacity.searches();
    Gate exports = capacity.exports();
    Gate writes = capacity.writes();
    Gate jobs = capacity.longJobs();

    // The router tries paths in order, so the one that must be quickest comes first.
    List<Route> ofEachCollection =
        List.of(
            route(POST, "/search", SCOPED_READ, read(reads, Demand.SINGLE, SEARCH, search::search)),
            route(
                POST,
                "/search/batch",
                SCOPED_READ,
                read(reads, Demand.BATCHED, BATCH, search::batch)),
            route(POST, "/rerank", SCOPED_READ, read(reads, Demand.SINGLE, RERANK, search::rerank)),
            route(POST, "/tune", READ, tune(jobs, reads, search)),
            route(POST, "/bulk", WRITE, upload(capacity.streams(), write::bulk), "refresh"),
            route(
                POST,
                "/get",
                SCOPED_READ,
                read(reads, Demand.SINGLE, GET_IDS, BrowseHandlers::get)),
            route(
                POST,
                "/count",
                SCOPED_READ,
                read(reads, Demand.SINGLE, COUNT, BrowseHandlers::count)),
            route(
                POST, "/list", SCOPED_READ, read(reads, Demand.SINGLE, LIST, BrowseHandlers::list)),
            route(
                POST,
                "/facet",
                SCOPED_READ,
                read(reads, Demand.SINGLE, FACET, BrowseHandlers::facet)),
            route(POST, "/delete", WRITE, json(writes, DELETE_RECORDS, write::delete), "refresh"),
            route(POST, "/replace", WRITE, json(writes, REPLACE, write::replace), "refresh"),
            route(POST, "/update", WRITE, json(writes, UPDATE, write::update), "refresh"),
            route(POST, "/refresh", WRITE, noBody(writes, WriteHandlers::refresh)),
            route(
                GET,
                "/export",
                SCOPED_READ,
                download(exports, EMPTY, BrowseHandlers::export),
                "filter",
                "vector_format"),
            route(POST, "/export", SCOPED_READ, download(exports, EXPORT, BrowseHandlers::export)),
            route(POST, "/compact", WRITE, noBody(jobs, CollectionHandlers::compact)),
            route(POST, "/check", READ, json(jobs, CHECK, CollectionHandlers::check)),
            route(
                GET,
                "/snapshot",
                READ,
                download(jobs, EMPTY, (exchange, _) -> CollectionHandlers.snapshot(exchange))),
            route(PUT, "/snapshot", WRITE, upload(jobs, CollectionHandlers::restore)));

    List<Route> routes = new ArrayList<>();
    for (Route route : ofEachCollection) {
      routes.add(route);
      routes.add(route.at(COLLECTION + route.path()));
    }
    Route.Handler create = json(writes, Requests::settings, CollectionHandlers::create);
    Route.Handler change = json(writes, Requests::recall, CollectionHandlers::change);
    Route.Handler drop = noBody(writes, exchange -> CollectionHandlers.drop(exchange, metrics));
    Route.Handler putAlias = json(writes, ALIAS, AdminHandlers::putAlias);
    Route.Handler scrape =
        download(capacity.scrapes(), EMPTY, (exchange, _) -> scrape(exchange, metrics));
    // Someone waits for a token in order to search, so it must not queue behind writes.
    Route.Handler token =
        json(capacity.tokens(), in -> tokens.issue(Claims.requested(in)), AdminHandlers::token);
    routes.add(route(GET, "/collections", NAMES, atOnce(CollectionHandlers::list)));
    routes.add(route(PUT, COLLECTION, WRITE, create));
    routes.add(route(GET, COLLECTION, SCOPED_READ, atOnce(CollectionHandlers::describe)));
    routes.add(route(PATCH, COLLECTION, WRITE, change));
    routes.add(route(DELETE, COLLECTION, WRITE, drop));
    routes.add(route(GET, "/aliases", NAMES, atOnce(AdminHandlers::listAliases)));
    routes.add(route(PUT, "/aliases/{alias}", ADMIN, putAlias));
    routes.add(
        route(DELETE, "/aliases/{alias}", ADMIN, noBody(writes, AdminHandlers::deleteAlias)));
    routes.add(route(POST, "/tokens", ADMIN, token));
    routes.add(route(GET, "/health", NONE, exchange -> exchange.reply(200, status("alive"))));
    routes.add(route(GET, "/ready", NONE, Routes::ready));
    routes.add(route(GET, "/backup", METRICS, atOnce(AdminHandlers::backup)));
    routes.add(route(GET, "/metrics", METRICS, scrape));
    routes.add(route(GET, "/openapi.json", NONE, StaticFiles::openApi));
    routes.add(route(GET, "/", NONE, StaticFiles::consolePage));
    routes.add(route(GET, "/console/<file>", NONE, StaticFiles::consoleAsset));
    return List.copyOf(routes);
  }

  private static Route route(
      HandlerType method, String path, Access access, Route.Handler handler, String... parameters) {
    return new Route(method, path, access, List.of(parameters), handler);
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
      exchange.reply(200, reply);
    };
  }

  private static Route.Handler json(
      Gate gate, List<String> fields, BiFunction<Exchange, RequestBody, JsonObject> handler) {
    return json(gate, in -> new RequestBody(in, fields), handler);
  }

  /** Answers a read, which is parsed and run in a turn. A slow client never holds one. */
  private static Route.Handler read(
      Scheduler scheduler,
      int fieldDepth,
      List<String> fields,
      BiFunction<Exchange, RequestBody, JsonObject> handler) {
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
      exchange.reply(200, reply);
    };
  }

  private static Route.Handler tune(Gate gate, Scheduler scheduler, SearchHandlers search) {
    return json(
        gate,
        Requests::tune,
        (exchange, request) -> {
          try (var _ = exchange.takeTurn(scheduler, "tune", 0, TUNE_WAIT)) {
            return search.tune(exchange, request);
          }
        });
  }

  private static Route.Handler noBody(Gate gate, Function<Exchange, JsonObject> handler) {
    return json(gate, EMPTY, (exchange, _) -> handler.apply(exchange));
  }

  private static Route.Handler atOnce(Function<Exchange, JsonObject> handler) {
    return exchange -> exchange.reply(200, handler.apply(exchange));
  }

  /** A body of any length is worked on as it arrives, so the permit is held meanwhile. */
  private static Route.Handler upload(Gate gate, IOFunction<Exchange, JsonObject> handler) {
    return exchange -> {
      JsonObject reply;
      try (var _ = gate.enter()) {
        reply = handler.apply(exchange);
      }
      exchange.reply(200, reply);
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
    exchange.reply(200, status("ready"));
  }

  private static JsonObject status(String status) {
    return json -> json.writeStringProperty("status", status);
  }

  private static void scrape(Exchange exchange, ServerMetrics metrics) throws IOException {
    metrics.sample(exchange.catalog());
    exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8", metrics::scrape);
  }
}
