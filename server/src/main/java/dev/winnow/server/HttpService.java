package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.rerank.os.ThreadPriority;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.server.Problem.Kind;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One port with its routes, limits and metrics. A server has one, and two more while it warms up.
 * Handlers reach it through their {@link Exchange}. Thread-safe.
 *
 * <pre>
 * recovering ──────────► serving ──► draining ─────────► cut off
 * (probes, static files)             (no new requests)   (bodies still arriving are refused too)
 * </pre>
 */
final class HttpService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WinnowServer.class);

  /** How long a cancelled request has to send its 503 before the port closes. */
  private static final Duration STOP_GRACE = Duration.ofSeconds(2);

  private enum Phase {
    RECOVERING,
    SERVING,
    DRAINING,
    CUT_OFF
  }

  final AccessGuard guard;
  final Capacity capacity;
  final ServerMetrics metrics;
  final SlowQueryLog slowQueries;
  final Routes routes;
  final HttpListener listener;
  final Duration idleTimeout;
  final boolean autoCreate;
  private final FailureReplies failures = new FailureReplies();
  private final AtomicInteger requests = new AtomicInteger();
  private volatile Phase phase = Phase.RECOVERING;
  private volatile @Nullable Catalog catalog;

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
    autoCreate = !options.get(ServerOption.NO_AUTO_CREATE);
    idleTimeout = options.get(ServerOption.IDLE_TIMEOUT);
    guard = new AccessGuard(options);
    capacity = new Capacity(options);
    metrics = new ServerMetrics(capacity, prefetcher);
    slowQueries = new SlowQueryLog(options.get(ServerOption.SLOW_QUERY), slowLog);

    routes = new Routes(capacity, chosen);
    try {
      listener =
          new HttpListener(options, capacity.threads(), Capacity.MAX_CONNECTIONS, this::handle);
    } catch (IOException | RuntimeException e) {
      metrics.close();
      throw e;
    }
    metrics.gauge("connections.open", "Connections of clients", listener::openConnections);
    metrics.gauge(
        "connections.limit", "With this many, new ones wait", () -> Capacity.MAX_CONNECTIONS);
  }

  void open(Catalog recovered) {
    catalog = recovered;
    phase = Phase.SERVING;
  }

  boolean isCutOff() {
    return phase == Phase.CUT_OFF;
  }

  /** The catalog, for a request that is just beginning; a 503 unless the server is serving. */
  Catalog catalog() {
    Phase now = phase;
    Catalog current = catalog;
    if (now == Phase.RECOVERING || current == null) {
      throw new Problem(
          Kind.UNAVAILABLE, "the server is recovering its collections and warming up; retry soon");
    }
    if (now != Phase.SERVING) {
      throw Problem.stopping();
    }
    return current;
  }

  private boolean handle(Request request, Response response, Callback done) {
    // While the server works the client is rightly silent. A wait for the client still times out.
    request.addIdleTimeoutListener(_ -> false);
    String path = Objects.requireNonNullElse(request.getHttpURI().getPath(), "");
    Routes.Match match = routes.find(request.getMethod(), path);
    var input = new ClientInput(request, this);
    Runnable serve =
        () ->
            serve(match.route(), new Exchange(this, request, response, match.name(), input), done);
    if (match.route().isBulk()) {
      serve.run(); // Each line counts on arrival.
    } else {
      input.gather(serve);
    }
    return true;
  }

  /** Takes a request through the checks to its handler, and answers any failure. */
  private void serve(Route route, Exchange exchange, Callback done) {
    requests.incrementAndGet(); // Before the look at the phase, so that a drain misses no request.
    boolean yieldsToSearches = !route.access().isReadOnly();
    if (yieldsToSearches) {
      ThreadPriority.setLongSlices(true);
    }
    int status = FailureReplies.ABORTED;
    try (exchange) {
      try {
        exchange.admit(route);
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
      requests.decrementAndGet();
    }
  }

  /** Refuses new requests, lets running ones finish for a while, and then cuts off the rest. */
  void drain(Duration limit) {
    phase = Phase.DRAINING;
    boolean drained = awaitQuiet(limit);
    phase = Phase.CUT_OFF;
    if (!drained) {
      LOG.warn("requests are still running after the drain timeout; ending them");
      listener.stopWaitingForClients();
      awaitQuiet(STOP_GRACE);
    }
  }

  /** Waits until no request is under way, and returns whether that came in time. */
  private boolean awaitQuiet(Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    // Polling keeps the cost for each request at two atomic additions.
    while (requests.get() > 0) {
      if (System.nanoTime() - deadline >= 0) {
        return false;
      }
      LockSupport.parkNanos(5_000_000);
    }
    return true;
  }

  /** Ends the searches that still run, and closes the port. */
  @Override
  public void close() {
    phase = Phase.CUT_OFF;
    listener.stop(awaitQuiet(STOP_GRACE));
    metrics.close();
  }
}
