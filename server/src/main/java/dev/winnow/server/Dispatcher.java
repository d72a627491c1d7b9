package dev.winnow.server;

import dev.winnow.server.json.Excerpts;
import dev.winnow.server.json.Problem;
import dev.winnow.server.json.Problem.Kind;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.NotFoundResponse;
import io.javalin.router.InternalRouter;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Takes each request through the checks to its handler, and answers any failure. Thread-safe. */
final class Dispatcher {
  private final Duration idleTimeout;
  private final Lifecycle lifecycle;
  private final Capacity capacity;
  private final ServerMetrics metrics;
  private final AccessGuard guard;
  private final FailureReplies failures;

  Dispatcher(
      AccessGuard guard,
      Duration idleTimeout,
      Lifecycle lifecycle,
      Capacity capacity,
      ServerMetrics metrics) {
    this.idleTimeout = idleTimeout;
    this.lifecycle = lifecycle;
    this.capacity = capacity;
    this.metrics = metrics;
    this.guard = guard;
    this.failures = new FailureReplies(lifecycle, metrics);
  }

  void register(JavalinConfig config, List<Route> routes) {
    for (Route route : routes) {
      config.routes.addHttpHandler(route.method(), route.path(), ctx -> dispatch(route, ctx));
      if (route.method().equals(HandlerType.GET)) {
        // Left alone, Javalin answers HEAD with 200 and no checks, even on /ready.
        config.routes.addHttpHandler(HandlerType.HEAD, route.path(), ctx -> dispatch(route, ctx));
      }
    }
    InternalRouter router = config.unsafe.internalRouter;
    config.http.prefer405over404 = false;
    config.routes.exception(
        NotFoundResponse.class,
        (_, ctx) -> {
          Route.Handler refuse = exchange -> refuseUnmatched(router, ctx, exchange);
          dispatch(new Route(ctx.method(), "unmatched", Access.NONE, List.of(), refuse), ctx);
        });
  }

  private static void refuseUnmatched(InternalRouter router, Context context, Exchange exchange) {
    String path = context.path();
    List<String> methods =
        Stream.of(
                HandlerType.GET,
                HandlerType.PUT,
                HandlerType.POST,
                HandlerType.DELETE,
                HandlerType.PATCH)
            .filter(method -> router.hasHttpHandlerEntry(method, path))
            .map(HandlerType::name)
            .toList();
    if (methods.isEmpty()) {
      throw new Problem(
          Kind.NOT_FOUND,
          "there is no route " + Excerpts.quoted(path) + "; /openapi.json lists them all");
    }
    exchange.header("Allow", String.join(", ", methods));
    throw new Problem(
        Kind.METHOD_NOT_ALLOWED,
        "%s does not take the method %s; use %s"
            .formatted(
                Excerpts.quoted(path),
                Excerpts.quoted(context.req().getMethod()),
                String.join(" or ", methods)));
  }

  private void dispatch(Route route, Context context) {
    lifecycle.requestBegan();
    try (var exchange = new Exchange(context, lifecycle, idleTimeout, capacity.requestMemory())) {
      int status;
      try {
        admit(route, context, exchange);
        route.handler().handle(exchange);
        status = context.res().getStatus();
      } catch (Throwable failure) {
        status = failures.answer(route, context, exchange, failure);
      }
      metrics.requestEnded(route.path(), status, exchange.elapsedNanos());
    } finally {
      lifecycle.requestEnded();
    }
  }

  private void admit(Route route, Context context, Exchange exchange) {
    Grant granted = guard.admit(context.req(), route.access(), exchange.collectionName());
    if (route.access() != Access.NONE) {
      exchange.admitted(
          granted, QueryParameters.parse(context.req().getQueryString(), route.parameters()));
      exchange.catalog();
    }
  }
}
