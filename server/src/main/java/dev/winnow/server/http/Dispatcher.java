package dev.winnow.server.http;

import dev.winnow.server.access.Access;
import dev.winnow.server.access.AccessGuard;
import dev.winnow.server.json.Excerpts;
import dev.winnow.server.json.JsonObject;
import dev.winnow.server.json.Problem;
import dev.winnow.server.json.Problem.Kind;
import dev.winnow.server.limits.Capacity;
import dev.winnow.server.metrics.ServerMetrics;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.NotFoundResponse;
import io.javalin.router.InternalRouter;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.exc.JacksonIOException;

/** Takes each request through the checks to its handler, and answers any failure. Thread-safe. */
public final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

  /** In the metrics, the status of a reply that could not be finished. */
  private static final int ABORTED = 499;

  private final Duration idleTimeout;
  private final Lifecycle lifecycle;
  private final Capacity capacity;
  private final ServerMetrics metrics;
  private final AccessGuard guard;

  public Dispatcher(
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
  }

  public void register(JavalinConfig config, List<Route> routes) {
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
        Stream.of(HandlerType.GET, HandlerType.PUT, HandlerType.POST, HandlerType.DELETE)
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
        status = fail(route, context, exchange, failure);
      }
      metrics.requestEnded(route.path(), status, exchange.elapsedNanos());
    } finally {
      lifecycle.requestEnded();
    }
  }

  private void admit(Route route, Context context, Exchange exchange) {
    Access granted = guard.admit(context.req(), route.access());
    if (route.access() != Access.NONE) {
      exchange.admitted(
          granted, QueryParameters.parse(context.req().getQueryString(), route.parameters()));
      exchange.catalog();
    }
  }

  private int fail(Route route, Context context, Exchange exchange, Throwable failure) {
    Problem problem = Problem.from(failure);
    boolean begun = context.res().isCommitted();
    if (begun && (failure instanceof IOException || failure instanceof JacksonIOException)) {
      LOG.debug("a client of {} stopped taking its reply", route.path(), failure);
      return abort(context, failure);
    }
    if (problem.kind == Kind.INTERNAL && lifecycle.isCutOff()) {
      problem = Problem.stopping();
    } else if (problem.kind == Kind.INTERNAL || begun) {
      LOG.error("{} {} failed", route.method(), route.path(), failure);
    }
    if (begun) {
      return abort(context, failure);
    }
    metrics.refused(problem.kind);
    try {
      context.res().resetBuffer();
      var connection = new ClientConnection(context.req());
      boolean stillSending = connection.hasUnreadBody();
      if (stillSending) {
        exchange.header("Connection", "close");
      }
      send(problem, route, exchange);
      if (stillSending && problem.kind != Kind.REQUEST_TIMEOUT) {
        connection.discardBody(Duration.ofSeconds(lifecycle.isCutOff() ? 1 : 5));
      }
      return problem.status;
    } catch (IOException | JacksonIOException gone) {
      return abort(context, gone);
    }
  }

  private static void send(Problem problem, Route route, Exchange exchange) throws IOException {
    if (problem.kind.isTransient()) {
      exchange.header("Retry-After", "1");
    }
    if (problem.kind == Kind.UNAUTHORIZED) {
      exchange.header("WWW-Authenticate", "Bearer realm=\"winnow\"");
    }
    JsonObject document =
        json -> {
          problem.writeFields(json);
          if (route.isBulk()) {
            exchange.tally().writeFields(json);
          }
        };
    exchange.reply(problem.status, Problem.CONTENT_TYPE, document::writeTo);
  }

  private static int abort(Context context, Throwable cause) {
    new ClientConnection(context.req()).cut(cause);
    return ABORTED;
  }
}
