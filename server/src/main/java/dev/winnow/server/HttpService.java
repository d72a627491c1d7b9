package dev.winnow.server;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.rerank.os.ThreadPriority;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.server.Problem.Kind;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.NotFoundResponse;
import io.javalin.router.InternalRouter;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One port with its routes, limits and metrics. A server has one, and two more while it warms up.
 * Only the probes and the static files answer until its lifecycle is given a catalog.
 */
final class HttpService implements AutoCloseable {
  /** How long a cancelled request has to send its 503 before the port closes. */
  static final Duration STOP_GRACE = Duration.ofSeconds(2);

  final Lifecycle lifecycle = new Lifecycle();
  final AccessGuard guard;
  final Capacity capacity;
  final List<Route> routes;
  final HttpListener listener;
  final ServerOptions options;
  private final ServerMetrics metrics;
  private final FailureReplies failures;

  /**
   * Binds the port.
   *
   * @param chosen is given every route, and returns those to serve
   */
  HttpService(
      ServerOptions options,
      Prefetcher prefetcher,
      Consumer<String> slowLog,
      UnaryOperator<List<Route>> chosen)
      throws IOException {
    this.options = options;
    guard = new AccessGuard(options);
    capacity = Capacity.of(options);
    metrics = new ServerMetrics(capacity, prefetcher);
    var slowQueries = new SlowQueryLog(options.slowQueryThreshold, slowLog);

    routes =
        chosen.apply(Routes.all(capacity, metrics, slowQueries, guard.tokens, options.autoCreate));

    failures = new FailureReplies(lifecycle, metrics);

    try {
      listener = new HttpListener(options, capacity.threads(), this::register);
    } catch (IOException | RuntimeException e) {
      metrics.close();
      throw e;
    }
  }

  private void register(JavalinConfig config) {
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
                HandlerType.HEAD,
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
          "there is no route " + Excerpt.of(path) + "; /openapi.json lists them all");
    }
    exchange.header("Allow", String.join(", ", methods));
    throw new Problem(
        Kind.METHOD_NOT_ALLOWED,
        "%s does not take the method %s; use %s"
            .formatted(
                Excerpt.of(path),
                Excerpt.of(context.req().getMethod()),
                String.join(" or ", methods)));
  }

  /** Takes a request through the checks to its handler, and answers any failure. */
  private void dispatch(Route route, Context context) {
    lifecycle.requestBegan();
    boolean yieldsToSearches = !route.access().isReadOnly();
    if (yieldsToSearches) {
      ThreadPriority.setLongSlices(true);
    }
    try (var exchange =
        new Exchange(context, lifecycle, options.idleTimeout, capacity.requestMemory())) {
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
      if (yieldsToSearches) {
        ThreadPriority.setLongSlices(false);
      }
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

  /** Ends the searches that still run, and closes the port. */
  @Override
  public void close() {
    lifecycle.cutOff();
    listener.stop(lifecycle.awaitQuiet(STOP_GRACE));
    metrics.close();
  }
}
