package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.rerank.Platform;
import dev.winnow.rerank.format.ResidentMemory;
import dev.winnow.rerank.os.ThreadPriority;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running Winnow service. It owns its port and its data directory until closed. Thread-safe. */
public final class WinnowServer implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(WinnowServer.class);

  /** Operators route and filter on this name, so it does not follow the class. */
  private static final Logger SLOW_LOG = LoggerFactory.getLogger("dev.winnow.server.SlowQueryLog");

  private final ServerOptions options;
  private final Prefetcher prefetcher;
  private final ExecutorService prefetchThreads = prefetchThreads();
  private final HttpService service;
  private @Nullable Catalog catalog;
  private boolean closed;

  /** Binds the port. Only the probes and the static files answer until {@link #recover}. */
  WinnowServer(ServerOptions options) throws IOException {

    this.options = options;
    prefetcher =
        new Prefetcher(
            options.get(ServerOption.MAX_BYTES_IN_FLIGHT), options.get(ServerOption.HAND_OFF_RUNS));
    service = new HttpService(options, prefetcher, SLOW_LOG::warn, all -> all);
  }

  /**
   * Binds the port, recovers the collections, warms up and returns once the server is ready. Until
   * then, {@code /health} answers 200 and {@code /ready} 503.
   *
   * @throws IllegalArgumentException if the options are unsafe or unusable, such as a public
   *     address with no key; the message is fit to show to the user
   * @throws IOException if the port or the data directory is taken, or a file cannot be read; the
   *     message is fit to show to the user
   */
  public static WinnowServer start(ServerOptions options) throws IOException {
    WinnowServer server = new WinnowServer(options);
    try {
      server.recover(
          (data, catalog) -> Catalog.openWithBackup(data, catalog, options.openBackup()));
      return server;
    } catch (StoreException e) {
      server.close();
      throw new IOException(e.getMessage(), e);
    } catch (RuntimeException | Error e) {
      server.close();
      throw e;
    }
  }

  synchronized void recover(BiFunction<Path, CatalogOptions, Catalog> open) {
    LOG.info("{}", Platform.describe());
    if (options.has(ServerOption.RESIDENT_MEMORY)) {
      ResidentMemory.setBudget(options.get(ServerOption.RESIDENT_MEMORY));
    }
    long start = System.nanoTime();
    catalog =
        open.apply(
            options.dataDirectory,
            options.catalog.with(
                o -> {
                  o.prefetcher = prefetcher;
                  o.searchExecutor = prefetchThreads;
                }));
    warmUp(catalog);
    ThreadPriority.setLongSlicesForJvmWorkers();
    service.open(catalog);
    LOG.info(
        "ready at {} after {} ms; collections: {}; data: {}",
        url(),
        (System.nanoTime() - start) / 1_000_000,
        catalog.collections().size(),
        options.dataDirectory.toAbsolutePath());
  }

  private void warmUp(Catalog recovered) {
    Duration time = WarmUp.timeFor(recovered, options.get(ServerOption.WARM_UP));
    if (time.isPositive()) {
      long start = System.nanoTime();

      WarmUp.Summary done =
          new WarmUp(recovered, this::warmUpServer, time, System::nanoTime)
              .run(service.guard.allowsWrites());
      long millis = (System.nanoTime() - start) / 1_000_000;
      LOG.info(
          "warmed up with {} requests, {} of them writes, in {} ms",
          done.requests(),
          done.writes(),
          millis);
    }
  }

  /**
   * A second service on a free loopback port. It runs the same code with the same keys and TLS, but
   * has metrics of its own and no slow-query log.
   */
  HttpService warmUpServer(Catalog served, boolean writable) throws IOException {
    UnaryOperator<List<Route>> chosen =
        all -> all.stream().filter(route -> writable || route.access().isReadOnly()).toList();
    var second = new HttpService(options.onLoopback(), prefetcher, _ -> {}, chosen);
    second.open(served);
    return second;
  }

  /** The port listened on. */
  public int port() {
    return service.listener.port();
  }

  /** Where a client on this machine reaches the server, such as {@code http://127.0.0.1:7333}. */
  public URI url() {
    return service.listener.url;
  }

  /**
   * Refuses new requests, lets running ones finish for up to the drain timeout, and closes the
   * collections. May be called more than once, and from a shutdown hook.
   */
  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    // A start that failed has said why, and has nothing to stop.
    boolean started = catalog != null;
    if (started) {
      Exchange.CHANGE_LOG.info("stopping");
    }
    service.drain(options.get(ServerOption.DRAIN_TIMEOUT));
    try {
      if (catalog != null) {
        // This is what ends a compaction, or a write that is held back by merges.
        catalog.close();
      }
    } catch (StoreException e) {
      throw new IOException(e.getMessage(), e);
    } finally {
      service.close();
      prefetchThreads.shutdown();
    }
    if (started) {
      Exchange.CHANGE_LOG.info("stopped");
    }
  }

  List<Route> routes() {
    return service.routes.all;
  }

  Capacity capacity() {
    return service.capacity;
  }

  /** There is no queue: when every thread is busy, a search issues its own prefetches. */
  private static ExecutorService prefetchThreads() {
    return new ThreadPoolExecutor(
        0,
        Runtime.getRuntime().availableProcessors(),
        1,
        TimeUnit.MINUTES,
        new SynchronousQueue<>(),
        Thread.ofPlatform().name("winnow-prefetch-", 0).daemon().factory());
  }
}
