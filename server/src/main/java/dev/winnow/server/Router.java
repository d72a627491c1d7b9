package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.server.Problem.Kind;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.eclipse.jetty.http.HttpMethod;

/** Finds a request's route. Only the second part of a path can vary. Immutable. */
final class Router {
  /** The variable that follows each first part. Only a file's name may hold slashes. */
  private static final Map<String, String> VARIABLES =
      Map.of("/collections/", "{name}", "/aliases/", "{alias}", "/console/", "<file>");

  private final Map<String, List<Route>> byPath;

  /** A route, and the value of its path's variable: {@code default} if it has none. */
  record Match(Route route, String name) {}

  Router(List<Route> routes) {
    byPath = routes.stream().collect(Collectors.groupingBy(Route::path));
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
}
