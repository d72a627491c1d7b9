package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.backup.BackupStatus;
import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.model.CatalogStats;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.Calibration.MeasuredRecall;
import dev.winnow.indexing.search.SearchOutcome;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.prefetch.Prefetcher;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.search.Search;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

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

  /** A collection's recall; {@code measured} is NaN before its first check. */
  record Recall(double target, double measured) {
    static final Recall NONE = new Recall(Double.NaN, Double.NaN);

    static Recall of(VectorCollection collection) {
      return new Recall(
          collection.settings().recall(),
          collection.measuredRecall().map(MeasuredRecall::recall).orElse(Double.NaN));
    }

    /** The one that is further below its target, so that a shared label hides no shortfall. */
    Recall worse(Recall other) {
      boolean isWorse = other.measured - other.target < measured - target;
      return isWorse || Double.isNaN(measured) ? other : this;
    }
  }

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
    gauge("searches.running", "Searches running", capacity.searches::running);
    gauge("searches.queued", "Searches waiting for a turn", capacity.searches::queued);
    gauge("bulk.buffered.bytes", "Bulk memory in use", capacity.bulkMemory::usedBytes);
    gauge("request.memory.bytes", "Charged to large requests", capacity.requestMemory::usedBytes);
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

  private static Timer.Builder histogram(String name, String help) {
    return Timer.builder(name).description(help).serviceLevelObjectives(BUCKETS);
  }

  void gauge(String name, String help, Supplier<Number> value) {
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
      Map<CollectionMeters, Recall> recalls = new HashMap<>();
      for (VectorCollection collection : catalog.collections()) {
        try {
          CollectionStats stats = collection.stats();
          sampled
              .computeIfAbsent(of(collection.name()), _ -> new HashMap<>())
              .put(collection.name(), stats);
          recalls.merge(of(collection.name()), Recall.of(collection), Recall::worse);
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
                      recalls.getOrDefault(meters, Recall.NONE)));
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

  /** The series under one {@code collection} label. Thread-safe once built. */
  static final class CollectionMeters {
    private record Work(Counter counter, ToLongFunction<Profile> amount) {}

    /** A counter that grows by as much as a figure of each collection does. */
    private record Total(Counter counter, ToLongFunction<CollectionStats> figure) {}

    private final MeterRegistry registry;
    private final Tags tags;

    private final List<Work> work = new ArrayList<>();
    private final List<Total> totals = new ArrayList<>();
    private final Map<String, CollectionStats> counted = new HashMap<>();
    private final Timer total;
    private final Timer search;
    private final Timer rescore;
    private final Timer fetch;
    private final Counter upserts;
    private final Counter updates;
    private final Counter deletes;
    private final Counter refusals;
    private volatile List<CollectionStats> stats = List.of();
    private volatile Recall recall = Recall.NONE;

    CollectionMeters(MeterRegistry registry, String label) {
      this.registry = registry;
      this.tags = Tags.of("collection", label);
      total = stage("total");
      search = stage("search");
      rescore = stage("rescore");
      fetch = stage("fetch");
      upserts = written("upsert");
      updates = written("update");
      deletes = written("delete");
      refusals = counter("winnow.records.refused", "Records refused in bulk requests", tags);

      work("candidates", "Vectors rescored", Profile::candidates);
      work("visited", "Codes scored", Profile::visited);
      work("pages", "Pages of full vectors needed", Profile::pages);
      work("runs", "Stretches of adjacent pages needed", Profile::runs);
      work("prefetched.pages", "Pages prefetched", Profile::prefetchedPages);
      work("wasted.pages", "Pages prefetched and never used", Profile::wastedPages);
      work("stalls", "Reads seen to wait for the disk", Profile::stalls);
      work("rounds", "Batches of full vectors read", Profile::rounds);
      work("capped", "Searches that a cap stopped while unsure", p -> p.capped() ? 1 : 0);
      gauge("recall.target", "The recall that searches aim for", () -> recall.target);
      gauge("recall.measured", "The recall at the last calibration", () -> recall.measured);

      sum("records", "Live records", CollectionStats::count);
      sum("records.deleted", "Deleted records not yet merged away", CollectionStats::deleted);
      sum(
          "records.awaiting.graph",
          "Records that searches scan until a merge gives them a graph",
          CollectionStats::awaitingGraph);
      sum("segments", "Segments", CollectionStats::segments);
      sum("merges.running", "Merges under way", CollectionStats::mergesRunning);
      sum("log.bytes", "Size of the write-ahead log", CollectionStats::logBytes);
      sum("ram.bytes", "RAM that codes, graphs and ids need", CollectionStats::ramBytes);
      sum("resident.bytes", "How much of that is in RAM", CollectionStats::residentBytes);
      sum("disk.bytes", "Size of all files", CollectionStats::diskBytes);
      sum("backoff.eager", "1 while adaptive prefetching is on", s -> s.prefetchEager() ? 1 : 0);
      running("merges", "Merges finished", CollectionStats::merges);
      running("commits", "Commits that emptied the log", CollectionStats::commits);
      running("log.syncs", "Syncs of the write-ahead log", CollectionStats::logSyncs);
    }

    void searched(long nanos, SearchOutcome outcome) {
      Profile profile = outcome.profile();
      total.record(nanos, TimeUnit.NANOSECONDS);
      search.record(profile.searchNanos(), TimeUnit.NANOSECONDS);
      rescore.record(profile.rescoreNanos(), TimeUnit.NANOSECONDS);
      fetch.record(outcome.fetchNanos(), TimeUnit.NANOSECONDS);
      for (Work each : work) {
        each.counter.increment((double) each.amount.applyAsLong(profile));
      }
    }

    void written(long upserted, long updated, long deleted) {
      upserts.increment((double) upserted);
      updates.increment((double) updated);
      deletes.increment((double) deleted);
    }

    void recordRefused() {
      refusals.increment();
    }

    /** Counts a search that ran out of time or lost its client, and so has no stages to show. */
    void cutShort(long nanos) {
      total.record(nanos, TimeUnit.NANOSECONDS);
    }

    /**
     * Takes the figures of the collections under this label, by name. Gauges show their sums.
     * Counters add what is new, so that they do not go back when one of the collections leaves.
     */
    synchronized void show(Map<String, CollectionStats> current, Recall worst) {
      recall = worst;
      stats = List.copyOf(current.values());
      current.forEach((name, now) -> count(counted.put(name, now), now));
    }

    private void count(@Nullable CollectionStats before, CollectionStats now) {
      for (Total each : totals) {
        long was = before == null ? 0 : each.figure.applyAsLong(before);
        long is = each.figure.applyAsLong(now);
        // A collection that was opened anew counts from zero again.
        each.counter.increment((double) (is < was ? is : is - was));
      }
    }

    synchronized void forget(String collection) {
      counted.remove(collection);
    }

    void unregister() {
      Search.in(registry).tags(tags).meters().forEach(registry::remove);
    }

    private Timer stage(String stage) {
      return histogram("winnow.search", "Time of a search or rerank, by stage")
          .tags(tags.and("stage", stage))
          .register(registry);
    }

    private Counter written(String op) {
      return counter("winnow.records.written", "Records changed", tags.and("op", op));
    }

    private Counter counter(String name, String help, Tags labels) {
      return Counter.builder(name).description(help).tags(labels).register(registry);
    }

    private void work(String name, String help, ToLongFunction<Profile> amount) {
      work.add(new Work(counter("winnow.search." + name, help, tags), amount));
    }

    private void gauge(String name, String help, Supplier<Number> value) {
      Gauge.builder("winnow." + name, value).description(help).tags(tags).register(registry);
    }

    private void sum(String name, String help, ToDoubleFunction<CollectionStats> figure) {
      gauge(name, help, () -> stats.stream().mapToDouble(figure).sum());
    }

    private void running(String name, String help, ToLongFunction<CollectionStats> figure) {
      totals.add(new Total(counter("winnow." + name, help, tags), figure));
    }
  }
}
