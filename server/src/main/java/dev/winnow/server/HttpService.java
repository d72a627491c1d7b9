package dev.winnow.server;

import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.server.warmup.Stage;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLSocketFactory;

/**
 * One port with its routes, limits and metrics. A server has one, and two more while it warms up.
 * Only the probes and the static files answer until its lifecycle is given a catalog.
 */
final class HttpService {
  /** How long a request that was told to stop gets to say so to its client. */
  static final Duration LAST_WORD = Duration.ofSeconds(2);

  final Lifecycle lifecycle = new Lifecycle();
  final AccessGuard guard;
  final Capacity capacity;
  final List<Route> routes;
  final HttpListener listener;
  final URI url;
  private final ServerMetrics metrics;

  /**
   * Binds the port.
   *
   * @param chosen is given every route, and returns those to serve
   */
  HttpService(
      ServerOptions options,
      Endpoint endpoint,
      Prefetcher prefetcher,
      Consumer<String> slowLog,
      UnaryOperator<List<Route>> chosen)
      throws IOException {
    guard = new AccessGuard(options);
    capacity =
        Capacity.of(
            options.maxConcurrentSearches,
            options.maxQueuedSearches,
            options.bulkMemoryBytes,
            options.requestMemoryBytes);
    metrics = new ServerMetrics(capacity, prefetcher);
    var slowQueries = new SlowQueryLog(options.slowQueryThreshold, slowLog);

    routes =
        chosen.apply(Routes.all(capacity, metrics, slowQueries, guard.tokens, options.autoCreate));

    var dispatcher = new Dispatcher(guard, options.idleTimeout, lifecycle, capacity, metrics);
    try {
      listener =
          HttpListener.start(
              endpoint, capacity.threads(), config -> dispatcher.register(config, routes));
    } catch (IOException | RuntimeException e) {
      metrics.close();
      throw e;
    }
    url = url(endpoint, listener.port());
  }

  /** Starts the services that a warm-up talks to. */
  static Stage.Factory stages(ServerOptions options, Prefetcher prefetcher) {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    var endpoint =
        new Endpoint(loopback.getHostAddress(), loopback, 0, options.idleTimeout, options.tls);

    return (catalog, writable) -> {
      SSLSocketFactory tls = options.tls == null ? null : options.tls.trustingSockets();
      UnaryOperator<List<Route>> chosen =
          all -> all.stream().filter(route -> writable || route.access().isReadOnly()).toList();
      var service = new HttpService(options, endpoint, prefetcher, _ -> {}, chosen);
      service.lifecycle.serve(catalog);
      return new Stage(service.url, service.guard.ownKey(), tls, service::stop);
    };
  }

  /** Ends the searches that still run, and closes the port. */
  void stop() {
    lifecycle.cutOff();
    listener.stop(lifecycle.awaitQuiet(LAST_WORD));
    metrics.close();
  }

  private static URI url(Endpoint endpoint, int port) {
    String host = endpoint.host();
    if (endpoint.address().isAnyLocalAddress()) {
      host = endpoint.address() instanceof Inet6Address ? "::1" : ServerOptions.DEFAULT_HOST;
    }
    if (host.contains(":") && !host.startsWith("[")) {
      host = "[" + host + "]";
    }
    return URI.create((endpoint.tls() == null ? "http://" : "https://") + host + ":" + port);
  }
}
