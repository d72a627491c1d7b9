package dev.winnow.server;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.search.MeasuredRecall;
import dev.winnow.indexing.search.SearchOutcome;
import dev.winnow.rerank.Profile;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.search.Search;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The series under one {@code collection} label. Thread-safe once built. */
final class CollectionMeters {
  private record Work(Counter counter, ToLongFunction<Profile> amount) {}

  /** A counter that grows by as much as a figure of each collection does. */
  private record Total(Counter counter, ToLongFunction<CollectionStats> figure) {}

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
    return ServerMetrics.histogram("winnow.search", "Time of a search or rerank, by stage")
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
