package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the server requests of its own before it is ready, so that no user's request runs code that
 * the JVM has yet to load and compile. It ends when the compiler is quiet or the time is up.
 *
 * <pre>
 * one round:        reads of the largest collection, which load the classes that matter most
 * until half time:  writes and reads on a scratch collection, between reads of the real ones
 * the rest:         reads of the real ones
 * </pre>
 *
 * <p>An AOT cache cannot replace this: it holds no compiled code, and with the incubating Vector
 * API, JDK 25 does not even link its classes.
 *
 * <p>Writes come early so that search code is compiled having seen deletions and small segments.
 * Otherwise the first real write would undo that work. A failure is logged and never stops a start.
 */
final class WarmUp {
  private static final Logger LOG = LoggerFactory.getLogger(WarmUp.class);

  /**
   * A small catalog is quick to search even in slow code, and is often a test's or a developer's,
   * which restart often. So the time grows with the number of records: 8 s for 32,000.
   */
  private static final Duration TIME_PER_RECORD = Duration.ofNanos(250_000);

  /** What one round of reads may take, which is enough to load the classes. */
  private static final Duration FIRST_ROUND = Duration.ofSeconds(1);

  /** With less time than this, all of it goes to reads. */
  private static final Duration MIN_TIME_FOR_WRITES = Duration.ofSeconds(2);

  private static final int WRITES_PER_ROUND = 3;

  /** Some clients connect anew for each request, so this one now and then does. */
  private static final int REQUESTS_PER_CONNECTION = 5;

  /** All collections share the code, so the largest few stand for any number. */
  private static final int MAX_COLLECTIONS = 3;

  /**
   * What a warm-up did.
   *
   * @param requests how many were answered
   * @param refused how many of those got another status than 200
   * @param writes how many of them were bulk requests
   */
  record Summary(int requests, int refused, int writes) {}

  /** Starts the services that the requests go to. */
  @FunctionalInterface
  interface Servers {
    /** Serves the catalog, and without {@code writable} leaves out every route that changes it. */
    HttpService open(Catalog catalog, boolean writable) throws IOException;
  }

  private final LongSupplier clock;
  private final long startNanos;
  private final Catalog catalog;
  private final Servers servers;
  private final Duration time;
  private final long deadlineNanos;
  private @Nullable SSLSocketFactory sockets;
  private int answered;
  private int refused;
  private int writes;

  /** Prepares a warm-up of this length, which counts from now on a clock of nanoseconds. */
  WarmUp(Catalog catalog, Servers servers, Duration time, LongSupplier clock) {
    this.clock = clock;
    this.startNanos = clock.getAsLong();
    this.catalog = catalog;
    this.servers = servers;
    this.time = time;
    this.deadlineNanos = startNanos + Math.max(time.toNanos(), FIRST_ROUND.toNanos());
  }

  /** The warm-up time for a catalog of this size, up to a limit; zero if it is empty. */
  static Duration timeFor(Catalog catalog, Duration limit) {
    long records = catalog.collections().stream().mapToLong(WarmUp::count).sum();
    Duration earned = TIME_PER_RECORD.multipliedBy(records);
    return earned.compareTo(limit) < 0 ? earned : limit;
  }

  /** Runs it, once. The catalog is only read, whatever {@code mayWrite} is. */
  Summary run(boolean mayWrite) {
    List<VectorCollection> largest = largest();
    if (time.isPositive() && !largest.isEmpty()) {
      largest.forEach(collection -> collection.recentQueries().setPaused(true));
      try (HttpService server = servers.open(catalog, false)) {
        List<WarmUpRequests> real =
            largest.stream().map(c -> new WarmUpRequests(this, server, c)).toList();
        real.getFirst().read();
        // On a machine so slow that this took a third of the time, reads need all of the rest.
        if (mayWrite && time.compareTo(MIN_TIME_FOR_WRITES) >= 0 && isWithin(time.dividedBy(3))) {
          writeToScratch(largest.getFirst(), real);
        }
        readUntilQuiet(real);
      } catch (SocketTimeoutException _) {
        // The time ran out within a round, as it usually does.
      } catch (IOException | RuntimeException e) {
        LOG.warn("the warm-up ended early, so the first requests may be slow", e);
      } finally {
        largest.forEach(collection -> collection.recentQueries().setPaused(false));
      }
    }
    return new Summary(answered, refused, writes);
  }

  private void writeToScratch(VectorCollection model, List<WarmUpRequests> real)
      throws IOException {
    try {
      catalog.withScratch(
          scratch -> {
            VectorCollection collection = scratch.getOrCreate("default", model.settings());
            try (HttpService server = servers.open(scratch, true)) {
              writeBetweenReads(new WarmUpRequests(this, server, collection), real);
            }
          });
    } catch (StoreException e) {
      LOG.warn("the warm-up leaves out writes: {}", e.getMessage());
    }
  }

  private void writeBetweenReads(WarmUpRequests scratch, List<WarmUpRequests> real)
      throws IOException {
    for (int round = 0; isWithin(time.dividedBy(2)); round++) {
      int refusedBefore = refused;
      for (int i = 0; i < WRITES_PER_ROUND; i++) {
        scratch.write();
        writes++;
        if (refused > refusedBefore) {
          // The disk is full or failing, and would refuse the other writes too.
          return;
        }
      }
      scratch.read();
      real.get(round % real.size()).read();
    }
  }

  private void readUntilQuiet(List<WarmUpRequests> real) throws IOException {
    CompilerWatch compiler = CompilerWatch.ofThisJvm(clock.getAsLong());
    for (int round = 0; isWithin(time) && !compiler.isQuiet(clock.getAsLong()); round++) {
      real.get(round % real.size()).read();
    }
  }

  private boolean isWithin(Duration span) {
    return clock.getAsLong() - startNanos < span.toNanos();
  }

  /** A closed collection is left closed, since opening it could push another one out. */
  private List<VectorCollection> largest() {
    return catalog.collections().stream()
        .filter(VectorCollection::isOpen)
        .map(collection -> Map.entry(collection, count(collection)))
        .filter(sized -> sized.getValue() > 0)
        .sorted(Map.Entry.<VectorCollection, Long>comparingByValue().reversed())
        .limit(MAX_COLLECTIONS)
        .map(Map.Entry::getKey)
        .toList();
  }

  private static long count(VectorCollection collection) {
    try {
      return collection.stats().count();
    } catch (StoreException _) {
      return 0; // Its own requests will report the cause.
    }
  }

  /**
   * Returns the body of the reply, whatever its status. This is the JDK's older HTTP client, which
   * is far less code than the newer one: whatever the client runs is compiled too, and takes the
   * compiler's time from the server.
   *
   * @throws SocketTimeoutException at the deadline. The connection is closed, which ends the work.
   */
  byte[] post(HttpService server, String path, byte[] body) throws IOException {
    int millisLeft = Math.clamp((deadlineNanos - clock.getAsLong()) / 1_000_000, 0, 1 << 30);
    if (millisLeft == 0) {
      throw new SocketTimeoutException("the warm-up is over");
    }
    var http =
        (HttpURLConnection)
            server.listener.url.resolve(path).toURL().openConnection(Proxy.NO_PROXY);
    if (http instanceof HttpsURLConnection https && server.listener.tls != null) {
      if (sockets == null) {
        sockets = server.listener.tls.trustingSockets();
      }
      https.setSSLSocketFactory(sockets);
      // Only the server's own certificate is trusted, and it need not name the loopback address.
      https.setHostnameVerifier((_, _) -> true);
    }
    String key = server.guard.ownKey();
    if (key != null) {
      http.setRequestProperty("Authorization", "Bearer " + key);
    }
    http.setRequestProperty("Content-Type", "application/json");
    http.setConnectTimeout(millisLeft);
    http.setReadTimeout(millisLeft);
    http.setDoOutput(true);
    if (answered % 2 == 0) {
      // The body then follows the headers in a packet of its own, as Python sends it.
      http.setFixedLengthStreamingMode(body.length);
    }
    boolean keepAlive = false;
    try {
      byte[] reply = exchange(http, body);
      keepAlive = ++answered % REQUESTS_PER_CONNECTION != 0;
      return reply;
    } finally {
      if (!keepAlive) {
        http.disconnect();
      }
    }
  }

  private byte[] exchange(HttpURLConnection http, byte[] body) throws IOException {
    try (OutputStream out = http.getOutputStream()) {
      out.write(body);
    }
    boolean ok = http.getResponseCode() == HttpURLConnection.HTTP_OK;
    refused += ok ? 0 : 1;
    try (InputStream reply = ok ? http.getInputStream() : http.getErrorStream()) {
      return reply == null ? new byte[0] : reply.readAllBytes();
    }
  }

  /** Tells when the JVM's compiler has run out of work. For one thread. */
  static final class CompilerWatch {
    /** A compilation is counted only when it ends, and a long one takes most of a second. */
    private static final long WINDOW_NANOS = 1_000_000_000L;

    /** The compiler is quiet if it works for less than one part in this many. */
    private static final int QUIET_SHARE = 20;

    private final LongSupplier compilingMillis;
    private long windowStartNanos;
    private long millisAtStart;

    CompilerWatch(LongSupplier compilingMillis, long nowNanos) {
      this.compilingMillis = compilingMillis;
      this.windowStartNanos = nowNanos;
      this.millisAtStart = compilingMillis.getAsLong();
    }

    static CompilerWatch ofThisJvm(long nowNanos) {
      CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
      boolean measured = compiler != null && compiler.isCompilationTimeMonitoringSupported();
      return new CompilerWatch(measured ? compiler::getTotalCompilationTime : () -> 0, nowNanos);
    }

    boolean isQuiet(long nowNanos) {
      long windowNanos = nowNanos - windowStartNanos;
      if (windowNanos < WINDOW_NANOS) {
        return false;
      }
      long millis = compilingMillis.getAsLong();
      long busyNanos = (millis - millisAtStart) * 1_000_000;
      windowStartNanos = nowNanos;
      millisAtStart = millis;
      return busyNanos * QUIET_SHARE < windowNanos;
    }
  }
}
