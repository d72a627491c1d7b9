package dev.winnow.server;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpHeaderValue;
import org.eclipse.jetty.server.ConnectionFactory;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The port, the connections and the threads: all that is particular to Jetty's set-up. */
final class HttpListener {

  /** At the limit, new connections wait, and those that stay silent this long make room. */
  private static final Duration IDLE_TIMEOUT_AT_LIMIT = Duration.ofSeconds(5);

  private static final Logger LOG = LoggerFactory.getLogger(WinnowServer.class);

  /** Where a client on this machine reaches the port. */
  final URI url;

  final @Nullable TlsFiles tls;

  private final Server server;
  private final ServerConnector connector;
  private final QueuedThreadPool threads;
  private final NetworkConnectionLimit limit;

  HttpListener(ServerOptions options, int maxThreads, int maxConnections, Request.Handler requests)
      throws IOException {
    InetAddress address = address(options);
    tls =
        options.has(ServerOption.TLS_CERT)
            ? new TlsFiles(options.get(ServerOption.TLS_CERT), options.get(ServerOption.TLS_KEY))
            : null;
    // Platform threads, because a search waits in page faults, which would pin a virtual one.
    threads = new QueuedThreadPool(maxThreads, 8);
    threads.setName("winnow-http");
    server = new Server(threads);
    connector = connector(server, options, address, tls);
    server.addConnector(connector);
    var warnings = new LogThrottle(1);
    limit =
        new NetworkConnectionLimit(maxConnections, connector) {
          @Override
          protected void limit() {
            if (warnings.claimLine() >= 0) {
              LOG.warn(
                  "{} connections are open, so new ones wait; a larger heap allows more",
                  maxConnections);
            }
            super.limit();
          }
        };
    limit.setEndPointIdleTimeout(
        Math.min(
            IDLE_TIMEOUT_AT_LIMIT.toMillis(), options.get(ServerOption.IDLE_TIMEOUT).toMillis()));
    server.addBean(limit);
    Handler handler =
        new Handler.Abstract() {
          @Override
          public boolean handle(Request request, Response response, Callback done)
              throws Exception {
            if (openConnections() >= maxConnections) {
              // Busy connections never fall silent, so a waiting one, such as a health probe's,
              // would not get in otherwise.
              response.getHeaders().put(HttpHeader.CONNECTION, HttpHeaderValue.CLOSE);
            }
            return requests.handle(request, response, done);
          }
        };
    server.setHandler(
        options.corsOrigins.isEmpty() ? handler : new CrossOrigin(options.corsOrigins, handler));
    server.setErrorHandler(FailureReplies::answerProtocolError);
    try {
      server.start();
      url = url(options, address, connector.getLocalPort());
    } catch (Exception e) {
      stop(true);
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      throw new IOException(
          "cannot listen on %s port %d: %s; choose another with --port or --host"
              .formatted(
                  options.get(ServerOption.HOST),
                  options.get(ServerOption.PORT),
                  cause.getMessage()),
          e);
    }
  }

  private static ServerConnector connector(
      Server server,
      ServerOptions options,
      InetAddress address,
      SslContextFactory.@Nullable Server tls) {
    var http = new HttpConfiguration();
    http.setSendServerVersion(false);

    // By default Jetty may swap a header's value for a cached one that differs in case.
    http.setHeaderCacheCaseSensitive(true);
    // Each connection would have a cache of its own, many times the size of all else that it holds.
    http.setHeaderCacheSize(0);
    // Room for a query with thousands of dimensions in one read.
    http.setInputBufferSize(32 << 10);
    ConnectionFactory[] protocols = {new HttpConnectionFactory(http)};
    if (tls != null) {
      // The server does not check SNI names, because health probes connect by IP address.
      http.addCustomizer(new SecureRequestCustomizer(false));
      protocols = new ConnectionFactory[] {new SslConnectionFactory(tls, "http/1.1"), protocols[0]};
    }
    // The limit on connections pauses the acceptor. Without one, it would have to take the port off
    // the selector and put it back, and Jetty closes the port if that fails.
    var connector = new ServerConnector(server, 1, -1, protocols);
    connector.setHost(address.getHostAddress());
    connector.setPort(options.get(ServerOption.PORT));
    connector.setIdleTimeout(options.get(ServerOption.IDLE_TIMEOUT).toMillis());
    connector.setAcceptQueueSize(1_024);
    return connector;
  }

  int port() {
    return url.getPort();
  }

  int openConnections() {
    return limit.getNetworkConnectionCount();
  }

  /** Makes every read or write that is waiting for a client fail at once. */
  void stopWaitingForClients() {
    connector.getConnectedEndPoints().forEach(endPoint -> endPoint.setIdleTimeout(100));
  }

  /**
   * Closes the port and every connection.
   *
   * @param quiet whether every request has ended. If not, threads are left to end by themselves,
   *     because Jetty would interrupt those that it waits for.
   */
  void stop(boolean quiet) {
    if (!quiet) {
      threads.setStopTimeout(0);
    }
    LifeCycle.stop(server);
  }

  /** Resolves the host, and refuses a public address unless there is a key or a waiver. */
  static InetAddress address(ServerOptions options) {
    InetAddress address;
    try {
      address = InetAddress.getByName(options.get(ServerOption.HOST));
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(
          "the host "
              + options.get(ServerOption.HOST)
              + " is unknown; give an address such as 127.0.0.1",
          e);
    }
    if (!address.isLoopbackAddress() && !options.hasKey()) {
      if (!options.get(ServerOption.ALLOW_UNAUTHENTICATED)) {
        throw new IllegalArgumentException(
            "listening on %s would let anyone who reaches it read and delete everything;"
                    .formatted(options.get(ServerOption.HOST))
                + " set WINNOW_API_KEY, or pass --allow-unauthenticated");
      }
      LOG.warn(
          "listening on {} with no key: anyone who reaches it has full access",
          options.get(ServerOption.HOST));
    }
    return address;
  }

  private static URI url(ServerOptions options, InetAddress address, int port) {
    String host = options.get(ServerOption.HOST);
    if (address.isAnyLocalAddress()) {
      host = address instanceof Inet6Address ? "::1" : "127.0.0.1";
    }
    if (host.contains(":") && !host.startsWith("[")) {
      host = "[" + host + "]";
    }
    return URI.create(
        (options.has(ServerOption.TLS_CERT) ? "https://" : "http://") + host + ":" + port);
  }
}
