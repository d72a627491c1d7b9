package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.backup.BackupStatus;
import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.model.CatalogStats;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.rerank.prefetch.Prefetcher;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;

/**
 * The server's Prometheus metrics. Thread-safe.
 *
 * <p>Every label is bounded: routes are patterns from the table, reasons are an enum, and only the
 * first collections get their own label, while the rest share one.
 */
final class ServerMetrics implements AutoCloseable {
  static final int MAX_COLLECTION_LABELS = 100;

  /** No collection can have this name. */
  private static final String OTHER_COLLECTIONS = "_other";

  private static final Duration[] BUCKETS =
      DoubleStream.of(
              0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 7.5, 10, 15, 25, 50, 100, 250, 500, 1e3, 2.5e3,
              1e4)
          .mapToObj(millis -> Duration.ofNanos(Math.round(millis * 1e6)))
          .toArray(Duration[]::new);

  private record Outcome(String route, int status) {}

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final JvmGcMetrics garbageCollection = new JvmGcMetrics();
  private final Map<Problem.Kind, Counter> rejections = new EnumMap<>(Problem.Kind.class);
  private final Map<Outcome, Timer> requests = new ConcurrentHashMap<>();

  private final Map<String, CollectionMeters> collections = new ConcurrentHashMap<>();
  private final Object sampling = new Object();
  private volatile BackupStatus backup = BackupStatus.NONE;
  private volatile CatalogStats shared = new CatalogStats(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

  ServerMetrics(Capacity capacity, Prefetcher prefetcher) {
    garbageCollection.bindTo(registry);
    new JvmMemoryMetrics().bindTo(registry);
    new JvmThreadMetrics().bindTo(registry);
    new ProcessorMetrics().bindTo(registry);
    new FileDescriptorMetrics().bindTo(registry);
    new UptimeMetrics().bindTo(registry);
    for (Problem.Kind kind : Problem.Kind.values()) {
      // Registered at zero, so that a rate shows the first one.
      rejections.put(
          kind,
          Counter.builder("winnow.rejections")
              .description("Replies that were problem documents, by their code")
              .tag("reason", kind.code())
              .register(registry));
    }
    gauge("searches.running", "Searches running", capacity.searches()::running);
    gauge("searches.queued", "Searches waiting for a turn", capacity.searches()::queued);
    gauge("bulk.buffered.bytes", "Bulk memory in use", capacity.bulkMemory()::usedBytes);
    gauge("request.memory.bytes", "Charged to large requests", capacity.requestMemory()::usedBytes);
    gauge("prefetch.in.flight.bytes", "Prefetched and not yet scored", prefetcher::bytesInFlight);
    gauge("collections", "Collections in service", () -> shared.collections());
    gauge("collections.open", "Those with their files open", () -> shared.openCollections());
    gauge("collections.damaged", "Collections with damage", () -> shared.damagedCollections());
    gauge("mapped.files", "Files mapped by this process", () -> shared.mappedFiles());
    FunctionCounter.builder("winnow.scrub.passes", this, self -> (double) self.shared.scrubPasses())
        .description("Background passes over every stored file")
        .register(registry);
    gauge("disk.free.bytes", "Free space for the data directory", () -> shared.freeDiskBytes());
    gauge("indexing.buffered.bytes", "Heap of unflushed writes", () -> shared.indexingBytes());
    gauge("offheap.used.bytes", "Codes and graphs copied off-heap", () -> shared.residentBytes());
    gauge("offheap.budget.bytes", "The budget for them", () -> shared.residentBudgetBytes());
  }

  static Timer.Builder histogram(String name, String help) {
    return Timer.builder(name).description(help).serviceLevelObjectives(BUCKETS);
  }

  private void gauge(String name, String help, Supplier<Number> value) {
    Gauge.builder("winnow." + name, value).description(help).register(registry);
  }

  void requestEnded(String route, int status, long nanos) {
    requests
        .computeIfAbsent(
            new Outcome(route, status),
            outcome ->
                histogram("winnow.http.requests", "Time from a request's arrival to its last byte")
                    .tags("route", outcome.route, "status", Integer.toString(outcome.status))
                    .register(registry))
        .record(nanos, TimeUnit.NANOSECONDS);
  }

  void refused(Problem.Kind kind) {
    Objects.requireNonNull(rejections.get(kind)).increment();
  }

  /** The meters of a collection that exists. */
  CollectionMeters of(String collection) {
    CollectionMeters known = collections.get(collection);
    return known != null ? known : label(collection);
  }

  private synchronized CollectionMeters label(String collection) {
    boolean own = collections.size() < MAX_COLLECTION_LABELS || collections.containsKey(collection);
    return collections.computeIfAbsent(
        own ? collection : OTHER_COLLECTIONS, label -> new CollectionMeters(registry, label));
  }

  /** Removes a dropped collection's series. */
  synchronized void forget(String collection) {
    CollectionMeters meters = collections.remove(collection);
    if (meters != null) {
      meters.unregister();
    }
    CollectionMeters others = collections.get(OTHER_COLLECTIONS);
    if (others != null) {
      others.forget(collection);
    }
  }

  /** Writes every series in Prometheus's text format, as of the last {@link #sample}. */
  void scrape(OutputStream out) throws IOException {
    registry.scrape(out);
  }

  /**
   * Reads each collection's figures once, rather than once for each gauge. One scrape samples at a
   * time, since figures that were applied out of order would be counted twice.
   */
  void sample(Catalog catalog) {
    synchronized (sampling) {
      shared = catalog.stats();
      sampleBackup(catalog.backupStatus());
      Map<CollectionMeters, Map<String, CollectionStats>> sampled = new HashMap<>();
      Map<CollectionMeters, CollectionMeters.Recall> recalls = new HashMap<>();
      for (VectorCollection collection : catalog.collections()) {
        try {
          CollectionStats stats = collection.stats();
          sampled
              .computeIfAbsent(of(collection.name()), _ -> new HashMap<>())
              .put(collection.name(), stats);
          recalls.merge(
              of(collection.name()),
              CollectionMeters.Recall.of(collection),
              CollectionMeters.Recall::worse);
        } catch (StoreException _) {
          // One collection that was just dropped, or is failing, must not fail the whole scrape.
        }
      }
      // A request that ends after its collection was dropped makes the meters anew.
      collections.keySet().stream().filter(label -> isGone(catalog, label)).forEach(this::forget);
      collections
          .values()
          .forEach(
              meters ->
                  meters.show(
                      sampled.getOrDefault(meters, Map.of()),
                      recalls.getOrDefault(meters, CollectionMeters.Recall.NONE)));
    }
  }

  /** A server without a backup has no such series, since a lag of 0 would call it safe. */
  private void sampleBackup(BackupStatus status) {
    boolean first = backup.role() == BackupRole.NONE;
    backup = status;
    if (first && status.role() != BackupRole.NONE) {
      gauge(
          "backup.lag.seconds",
          "How far the backup, or this follower, is behind",
          () -> backup.lagSeconds());
      FunctionCounter.builder(
              "winnow.backup.failures", this, self -> (double) self.backup.failures())
          .description("Failed attempts to write or read the backup")
          .register(registry);
    }
  }

  private static boolean isGone(Catalog catalog, String label) {
    try {
      return !label.equals(OTHER_COLLECTIONS)
          && catalog.find(label).filter(found -> found.name().equals(label)).isEmpty();
    } catch (StoreException _) {
      return false; // It is damaged or under repair.
    }
  }

  @Override
  public void close() {
    garbageCollection.close();
    registry.close();
  }
}
