package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import java.io.IOException;
import java.net.URI;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * A second HTTP service on a free loopback port. It runs the same code as the real one, with the
 * same keys and TLS, but has metrics of its own and no slow-query log.
 *
 * @param key what to send as the bearer key, if the server wants one
 * @param tls sockets that trust the server's certificate; null for plain HTTP
 */
record WarmUpServer(URI url, @Nullable String key, @Nullable SSLSocketFactory tls, Runnable stop)
    implements AutoCloseable {

  /** Starts warm-up servers. */
  @FunctionalInterface
  interface Factory {
    /** Serves the catalog, and without {@code writable} leaves out every route that changes it. */
    WarmUpServer open(Catalog catalog, boolean writable) throws IOException;
  }

  @Override
  public void close() {
    stop.run();
  }
}
