package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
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
  private final WarmUpClient client;
  private int writes;

  /** Prepares a warm-up of this length, which counts from now on a clock of nanoseconds. */
  WarmUp(Catalog catalog, Servers servers, Duration time, LongSupplier clock) {
    this.clock = clock;
    this.startNanos = clock.getAsLong();
    this.catalog = catalog;
    this.servers = servers;
    this.time = time;
    this.client =
        new WarmUpClient(clock, startNanos + Math.max(time.toNanos(), FIRST_ROUND.toNanos()));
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
            largest.stream().map(c -> new WarmUpRequests(client, server, c)).toList();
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
    return new Summary(client.answered(), client.refused(), writes);
  }

  private void writeToScratch(VectorCollection model, List<WarmUpRequests> real)
      throws IOException {
    try {
      catalog.withScratch(
          scratch -> {
            VectorCollection collection = scratch.getOrCreate("default", model.settings());
            try (HttpService server = servers.open(scratch, true)) {
              writeBetweenReads(new WarmUpRequests(client, server, collection), real);
            }
          });
    } catch (StoreException e) {
      LOG.warn("the warm-up leaves out writes: {}", e.getMessage());
    }
  }

  private void writeBetweenReads(WarmUpRequests scratch, List<WarmUpRequests> real)
      throws IOException {
    for (int round = 0; isWithin(time.dividedBy(2)); round++) {
      int refusedBefore = client.refused();
      for (int i = 0; i < WRITES_PER_ROUND; i++) {
        scratch.write();
        writes++;
        if (client.refused() > refusedBefore) {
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
}
