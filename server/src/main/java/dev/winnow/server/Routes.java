package dev.winnow.server;

import static dev.winnow.server.Access.ADMIN;
import static dev.winnow.server.Access.METRICS;
import static dev.winnow.server.Access.NAMES;
import static dev.winnow.server.Access.NONE;
import static dev.winnow.server.Access.READ;
import static dev.winnow.server.Access.SCOPED_READ;
import static dev.winnow.server.Access.WRITE;
import static io.javalin.http.HandlerType.DELETE;
import static io.javalin.http.HandlerType.GET;
import static io.javalin.http.HandlerType.PATCH;
import static io.javalin.http.HandlerType.POST;
import static io.javalin.http.HandlerType.PUT;

import dev.winnow.server.json.JsonObject;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The table of everything served. A test holds it equal to {@code openapi.json}. */
final class Routes {
  private static final String COLLECTION = "/collections/{name}";

  private Routes() {}

  static List<Route> all(
      Capacity capacity,
      ServerMetrics metrics,
      SlowQueryLog slowQueries,
      Tokens tokens,
      boolean autoCreate) {
    var searches = new SearchHandlers(capacity, metrics, slowQueries);
    var browsing = new BrowseHandlers(capacity);
    var records = new RecordHandlers(capacity, metrics, autoCreate);
    var changes = new ChangeHandlers(capacity, metrics, autoCreate);
    var collections = new CollectionHandlers(capacity, metrics);
    var aliases = new AliasHandlers(capacity);

    // The router tries paths in order, so the one that must be quickest comes first.
    List<Route> ofEachCollection =
        List.of(
            route(POST, "/search", SCOPED_READ, searches::search),
            route(POST, "/search/batch", SCOPED_READ, searches::batch),
            route(POST, "/rerank", SCOPED_READ, searches::rerank),
            route(POST, "/tune", READ, searches::tune),
            route(POST, "/bulk", WRITE, records::bulk, "refresh"),
            route(POST, "/get", SCOPED_READ, records::get),
            route(POST, "/count", SCOPED_READ, records::count),
            route(POST, "/list", SCOPED_READ, browsing::list),
            route(POST, "/facet", SCOPED_READ, browsing::facet),
            route(POST, "/delete", WRITE, records::delete, "refresh"),
            route(POST, "/replace", WRITE, changes::replace, "refresh"),
            route(POST, "/update", WRITE, changes::update, "refresh"),
            route(POST, "/refresh", WRITE, records::refresh),
            route(GET, "/export", SCOPED_READ, browsing::export, "filter", "vector_format"),
            route(POST, "/export", SCOPED_READ, browsing::exportByBody),
            route(POST, "/compact", WRITE, collections::compact),
            route(POST, "/check", READ, new CheckHandler(capacity)::check),
            route(GET, "/snapshot", READ, collections::snapshot),
            route(PUT, "/snapshot", WRITE, collections::restore));

    List<Route> routes = new ArrayList<>();
    for (Route route : ofEachCollection) {
      routes.add(route);
      routes.add(route.at(COLLECTION + route.path()));
    }
    routes.add(route(GET, "/collections", NAMES, collections::list));
    routes.add(route(PUT, COLLECTION, WRITE, collections::create));
    routes.add(route(GET, COLLECTION, SCOPED_READ, collections::describe));
    routes.add(route(PATCH, COLLECTION, WRITE, collections::change));
    routes.add(route(DELETE, COLLECTION, WRITE, collections::drop));
    routes.add(route(GET, "/aliases", NAMES, aliases::list));
    routes.add(route(PUT, "/aliases/{alias}", ADMIN, aliases::put));
    routes.add(route(DELETE, "/aliases/{alias}", ADMIN, aliases::delete));
    routes.add(route(POST, "/tokens", ADMIN, new TokenHandler(capacity, tokens)::issue));
    routes.add(route(GET, "/health", NONE, exchange -> exchange.reply(200, status("alive"))));
    routes.add(route(GET, "/ready", NONE, Routes::ready));
    routes.add(route(GET, "/metrics", METRICS, exchange -> scrape(exchange, metrics)));
    routes.add(route(GET, "/openapi.json", NONE, StaticFiles::openApi));
    routes.add(route(GET, "/", NONE, StaticFiles::consolePage));
    routes.add(route(GET, "/console/<file>", NONE, StaticFiles::consoleAsset));
    return List.copyOf(routes);
  }

  private static Route route(
      HandlerType method, String path, Access access, Route.Handler handler, String... parameters) {
    return new Route(method, path, access, List.of(parameters), handler);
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
