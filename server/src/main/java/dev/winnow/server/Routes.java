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
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.eclipse.jetty.http.HttpMethod.DELETE;
import static org.eclipse.jetty.http.HttpMethod.GET;
import static org.eclipse.jetty.http.HttpMethod.PATCH;
import static org.eclipse.jetty.http.HttpMethod.POST;
import static org.eclipse.jetty.http.HttpMethod.PUT;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.server.Problem.Kind;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOBiConsumer;
import org.apache.commons.io.function.IOFunction;
import org.eclipse.jetty.http.HttpMethod;

/**
 * Each route with the access that it needs, the gate that bounds it, its parser and its handler. A
 * test holds this table equal to {@code openapi.json}.
 */
final class Routes {
  private static final String COLLECTION = "/collections/{name}";

  /**
   * Only the second part of a path can vary. This is the variable that follows each first part.
   * Only a file's name may hold slashes.
   */
  private static final Map<String, String> VARIABLES =
      Map.of("/collections/", "{name}", "/aliases/", "{alias}", "/console/", "<file>");

  /** Reads on one route with like demands take like times. Batches are told apart by size. */
  private record ReadKind(Object route, boolean exact, int size) {}

  /** A route, and the value of its path's variable: {@code default} if it has none. */
  record Match(Route route, String name) {}

  final List<Route> all;
  private final Map<String, List<Route>> byPath;
  private final List<Route> table = new ArrayList<>();

  /** Serves the routes that {@code chosen} returns, when it is given all of them. */
  Routes(Capacity capacity, UnaryOperator<List<Route>> chosen) {
    Gate writes = capacity.writes;
    Gate jobs = capacity.longJobs;
    Gate exports = capacity.exports;

    each(POST, "/search", SCOPED_READ, read(SEARCH, ReadHandlers::search));
    each(POST, "/search/batch", SCOPED_READ, read(BATCH, ReadHandlers::batch));
    each(POST, "/rerank", SCOPED_READ, read(RERANK, ReadHandlers::rerank));
    each(POST, "/get", SCOPED_READ, read(GET_IDS, ReadHandlers::get));
    each(POST, "/count", SCOPED_READ, read(COUNT, ReadHandlers::count));
    each(POST, "/list", SCOPED_READ, read(LIST, ReadHandlers::list));
    each(POST, "/facet", SCOPED_READ, read(FACET, ReadHandlers::facet));
    each(POST, "/tune", READ, json(jobs, RequestBody.TUNE, ReadHandlers::tune));
    Route.Handler exportByUrl = download(exports, EMPTY, ReadHandlers::export);
    each(GET, "/export", SCOPED_READ, exportByUrl, "filter", "vector_format");
    each(POST, "/export", SCOPED_READ, download(exports, EXPORT, ReadHandlers::export));

    each(POST, "/bulk", WRITE, upload(capacity.streams, BulkLoad::run), "refresh");
    each(POST, "/delete", WRITE, json(writes, DELETE_RECORDS, WriteHandlers::delete), "refresh");
    each(POST, "/replace", WRITE, json(writes, REPLACE, WriteHandlers::replace), "refresh");
    each(POST, "/update", WRITE, json(writes, UPDATE, WriteHandlers::update), "refresh");
    each(POST, "/refresh", WRITE, noBody(writes, WriteHandlers::refresh));

    add(GET, "/collections", NAMES, atOnce(CatalogHandlers::list));
    add(GET, COLLECTION, SCOPED_READ, atOnce(CatalogHandlers::describe));
    add(PUT, COLLECTION, WRITE, json(writes, SettingsBody::read, CatalogHandlers::create));
    add(DELETE, COLLECTION, WRITE, noBody(writes, CatalogHandlers::drop));
    add(PATCH, COLLECTION, WRITE, json(writes, SettingsBody::readRecall, CatalogHandlers::change));
    each(POST, "/compact", WRITE, noBody(jobs, CatalogHandlers::compact));
    each(POST, "/check", READ, json(jobs, CHECK, CatalogHandlers::check));
    each(GET, "/snapshot", READ, download(jobs, EMPTY, CatalogHandlers::snapshot));
    each(PUT, "/snapshot", WRITE, upload(jobs, CatalogHandlers::restore));
    add(GET, "/aliases", NAMES, atOnce(CatalogHandlers::listAliases));
    add(PUT, "/aliases/{alias}", ADMIN, json(writes, ALIAS, CatalogHandlers::putAlias));
    add(DELETE, "/aliases/{alias}", ADMIN, noBody(writes, CatalogHandlers::deleteAlias));

    // Someone waits for a token in order to search, so it must not queue behind writes.
    add(POST, "/tokens", ADMIN, json(capacity.tokens, Tokens::requested, CatalogHandlers::token));
    add(GET, "/health", NONE, atOnce(CatalogHandlers::health));
    add(GET, "/ready", NONE, atOnce(CatalogHandlers::ready));
    add(GET, "/backup", METRICS, atOnce(CatalogHandlers::backup));
    add(GET, "/metrics", METRICS, download(capacity.scrapes, EMPTY, CatalogHandlers::scrape));
    add(GET, "/openapi.json", NONE, StaticFiles::openApi);
    add(GET, "/", NONE, StaticFiles::consolePage);
    add(GET, "/console/<file>", NONE, StaticFiles::consoleAsset);

    all = List.copyOf(chosen.apply(table));
    byPath = all.stream().collect(Collectors.groupingBy(Route::path));
  }

  /** If no route fits, the match has one that answers 404 or 405. */
  Match find(String method, String path) {
    String pattern =
        path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
    String name = "default";
    int start = pattern.indexOf('/', 1) + 1;
    String first = pattern.substring(0, start);
    String variable = VARIABLES.get(first);
    if (variable != null) {
      int slash = variable.equals("<file>") ? -1 : pattern.indexOf('/', start);
      int end = slash < 0 ? pattern.length() : slash;
      name = decode(pattern.substring(start, end));
      pattern = first + variable + pattern.substring(end);
    }
    List<Route> routes = byPath.getOrDefault(pattern, List.of());
    for (Route route : routes) {
      if (route.method().name().equals(method.equals("HEAD") ? "GET" : method)) {
        return new Match(route, name);
      }
    }
    Route.Handler refuse = exchange -> refuse(exchange, method, path, routes);
    return new Match(new Route(HttpMethod.GET, "unmatched", Access.NONE, List.of(), refuse), name);
  }

  private static String decode(String name) {
    try {
      return URLDecoder.decode(name.replace("+", "%2B"), UTF_8); // In a path, a plus is no space.
    } catch (IllegalArgumentException _) {
      return name; // Jetty lets a bad escape pass after a semicolon. No valid name has either.
    }
  }

  private static void refuse(Exchange exchange, String method, String path, List<Route> routes) {
    if (routes.isEmpty()) {
      throw new Problem(
          Kind.NOT_FOUND,
          "there is no route " + Excerpt.of(path) + "; /openapi.json lists them all");
    }
    String allowed =
        routes.stream()
            .map(route -> route.method() == HttpMethod.GET ? "GET, HEAD" : route.method().name())
            .collect(Collectors.joining(", "));
    exchange.output.header("Allow", allowed);
    throw new Problem(
        Kind.METHOD_NOT_ALLOWED,
        "%s does not take the method %s; use %s"
            .formatted(Excerpt.of(path), Excerpt.of(method), allowed.replace(", ", " or ")));
  }

  private void add(
      HttpMethod method, String path, Access access, Route.Handler handler, String... parameters) {
    table.add(new Route(method, path, access, List.of(parameters), handler));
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
  private static Route.Handler read(
      List<String> fields, BiFunction<Exchange, RequestBody, JsonObject> handler) {
    int fieldDepth = fields.equals(BATCH) ? Demand.BATCHED : Demand.SINGLE;
    JsonInput.Shape<RequestBody> shape = in -> new RequestBody(in, fields);
    return exchange -> {
      Supplier<RequestBody> request = exchange.receiveJson(shape);
      Demand demand = exchange.demand(fieldDepth);
      var kind = new ReadKind(handler, demand.exact(), Integer.highestOneBit(demand.searches()));
      JsonObject reply;
      try (var turn = exchange.takeTurn(kind, demand.timeoutMillis(), Capacity.SHORT_WAIT)) {
        reply = handler.apply(exchange, request.get());
        turn.complete();
      }
      exchange.reply(reply);
    };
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
}
