package dev.winnow.server;

import dev.winnow.rerank.os.ThreadPriority;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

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
  private final Duration idleTimeout;
  private final Router router;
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
    idleTimeout = options.get(ServerOption.IDLE_TIMEOUT);
    guard = new AccessGuard(options);
    capacity = Capacity.of(options);
    metrics = new ServerMetrics(capacity, prefetcher);
    var slowQueries = new SlowQueryLog(options.get(ServerOption.SLOW_QUERY), slowLog);

    routes =
        chosen.apply(
            Routes.all(
                capacity,
                metrics,
                slowQueries,
                guard.tokens,
                !options.get(ServerOption.NO_AUTO_CREATE)));

    router = new Router(routes);
    failures = new FailureReplies(lifecycle, metrics);

    try {
      listener =
          new HttpListener(options, capacity.threads(), Capacity.MAX_CONNECTIONS, this::handle);
    } catch (IOException | RuntimeException e) {
      metrics.close();
      throw e;
    }
  }

  private boolean handle(Request request, Response response, Callback done) {
    // While the server works the client is rightly silent. A wait for the client still times out.
    request.addIdleTimeoutListener(_ -> false);
    String path = Objects.requireNonNullElse(request.getHttpURI().getPath(), "");
    Router.Match match = router.find(request.getMethod(), path);
    var input = new ClientInput(request, idleTimeout, lifecycle);
    Runnable serve =
        () -> {
          var output = new ClientOutput(response);
          serve(
              match.route(),
              new Exchange(
                  request, match.name(), input, output, lifecycle, capacity.requestMemory()),
              done);
        };
    if (match.route().isBulk()) {
      serve.run(); // Each line counts on arrival.
    } else {
      input.gather(serve);
    }
    return true;
  }

  /** Takes a request through the checks to its handler, and answers any failure. */
  private void serve(Route route, Exchange exchange, Callback done) {
    lifecycle.requestBegan();
    boolean yieldsToSearches = !route.access().isReadOnly();
    if (yieldsToSearches) {
      ThreadPriority.setLongSlices(true);
    }
    int status = FailureReplies.ABORTED;
    try (exchange) {
      try {
        exchange.admit(route, guard);
        route.handler().handle(exchange);
        status = HttpStatus.OK_200;
      } catch (Throwable failure) {
        status = failures.answer(route, exchange, failure);
      }
      metrics.requestEnded(route.path(), status, exchange.elapsedNanos());
    } finally {
      if (yieldsToSearches) {
        ThreadPriority.setLongSlices(false);
      }
      if (status == FailureReplies.ABORTED) {
        done.failed(new EofException());
      } else {
        done.succeeded();
      }
      lifecycle.requestEnded();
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
