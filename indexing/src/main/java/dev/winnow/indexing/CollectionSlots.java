package dev.winnow.indexing;

import dev.winnow.indexing.check.KnownDamage;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.write.CatalogResources;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.lucene.util.IOSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a catalog has under each name: a collection in service, or the reason why it is not. Reading
 * never waits. Whoever changes an entry first claims its name. The monitor guards only the claims,
 * so slow work on one name delays no other.
 */
final class CollectionSlots {
  private static final Logger LOG = LoggerFactory.getLogger(CollectionSlots.class);

  /** Start-up opens this many of the largest collections, and any that is slow to open. */
  private static final int OPENED_AT_START = 100;

  private static final long SLOW_TO_OPEN_BYTES = 64 << 20;

  sealed interface Slot {
    KnownDamage damage();
  }

  record InService(VectorCollection collection, KnownDamage damage) implements Slot {}

  record Unavailable(StoreException reason, KnownDamage damage) implements Slot {}

  record UnderRepair(KnownDamage damage) implements Slot {}

  private final DataDirectory data;
  private final CatalogResources shared;

  private final Map<String, Slot> slots = new ConcurrentSkipListMap<>();
  private final Set<String> claimed = new HashSet<>();
  private volatile boolean closed;

  CollectionSlots(DataDirectory data, CatalogResources shared) {
    this.data = data;
    this.shared = shared;
  }

  /** The slot, or null if the name is free. Throws while the collection is being repaired. */
  @Nullable Slot get(String name) {
    requireOpen();
    Slot slot = slots.get(name);
    if (slot == null) {
      DataDirectory.checkName(name);
    } else if (slot instanceof UnderRepair) {
      throw underRepair(name);
    }
    return slot;
  }

  /** Like {@link #get}, but throws for a free name. */
  Slot require(String name) {
    Slot slot = get(name);
    if (slot == null) {
      throw notFound(name);
    }
    return slot;
  }

  /**
   * Runs work that adds, replaces or removes one name's entry, after any other such work on it.
   *
   * @param precondition runs under the monitor, and throws to refuse
   */
  <T> T change(String name, Runnable precondition, Supplier<T> work) {
    claim(name, precondition);
    try {
      return work.get();
    } finally {
      release(name);
    }
  }

  private synchronized void claim(String name, Runnable precondition) {
    // The lookup throws during a repair, which is too long to wait for.
    awaitUntil(
        () -> {
          var _ = get(name);
          return !isClaimed(name);
        });
    precondition.run();
    claimed.add(name);
  }

  private synchronized void release(String name) {
    claimed.remove(name);
    notifyAll();
  }

  synchronized boolean isClaimed(String name) {
    return claimed.contains(name);
  }

  synchronized void awaitNoClaims() {
    awaitUntil(claimed::isEmpty);
  }

  /** Waits for a condition on the claims, and lets go of the monitor meanwhile. */
  synchronized void awaitUntil(BooleanSupplier condition) {
    try {
      while (!condition.getAsBoolean()) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw shuttingDown();
    }
  }

  /** The number of collections, with those that are being created. */
  synchronized long count() {
    return slots.size() + claimed.stream().filter(name -> !slots.containsKey(name)).count();
  }

  /** Closes the collection, runs the work on its files, and opens it afresh. */
  <T> T whileClosed(String name, Slot expected, IOSupplier<T> work) throws IOException {
    claim(
        name,
        () -> {
          if (!require(name).equals(expected)) {
            throw new StoreException.Conflict(
                "collection %s was replaced or repaired during the check; check it again"
                    .formatted(name));
          }
          slots.put(name, new UnderRepair(expected.damage()));
        });
    try {
      if (expected instanceof InService(VectorCollection collection, _)) {
        // Without a commit, which could merge away or rename the files that the check has named.
        collection.handle().end(() -> underRepair(name), false);
      }
      return work.get();
    } finally {
      try {
        requireOpen();
        reload(name);
      } finally {
        release(name);
      }
    }
  }

  /** A live view, by name. */
  Map<String, Slot> all() {
    return Collections.unmodifiableMap(slots);
  }

  List<VectorCollection> inService() {
    return slots.values().stream()
        .filter(InService.class::isInstance)
        .map(slot -> ((InService) slot).collection())
        .toList();
  }

  SortedMap<String, StoreException> unavailable() {
    SortedMap<String, StoreException> reasons = new TreeMap<>();
    slots.forEach(
        (name, slot) -> {
          if (slot instanceof Unavailable(StoreException reason, _)) {
            reasons.put(name, reason);
          }
        });
    return reasons;
  }

  SortedMap<String, String> damaged() {
    SortedMap<String, String> reasons = new TreeMap<>();
    slots.forEach(
        (name, slot) -> {
          String reason =
              slot instanceof Unavailable(StoreException refusal, _)
                  ? refusal.getMessage()
                  : slot.damage().describe();
          if (reason != null) {
            reasons.put(name, reason);
          }
        });
    return reasons;
  }

  /** Fills the slots at start-up. Most of a great many collections stay closed until used. */
  void loadAll(CatalogThreads threads) throws IOException {
    data.sync();
    threads.forEach(data.names(), name -> load(name, false));
    List<VectorCollection> largestFirst =
        inService().stream()
            .map(collection -> Map.entry(collection, collection.stats().diskBytes()))
            .sorted(Map.Entry.<VectorCollection, Long>comparingByValue().reversed())
            .map(Map.Entry::getKey)
            .toList();
    for (int i = 0; i < largestFirst.size() && shared.openIndexes.isBelowHalf(); i++) {
      VectorCollection collection = largestFirst.get(i);
      if (i >= OPENED_AT_START && collection.stats().diskBytes() < SLOW_TO_OPEN_BYTES) {
        break;
      }
      try {
        collection.handle().run(_ -> {});
      } catch (IOException | RuntimeException e) {
        refuse(collection.name(), e, Objects.requireNonNull(slots.get(collection.name())).damage());
      }
    }
  }

  /**
   * Opens the collection that the disk has under this name, or frees the name if it has none. A
   * collection that was in service under it must have been ended.
   */
  void reload(String name) {
    Slot old = slots.get(name);
    if (old != null) {
      old.damage().end();
    }
    if (Files.notExists(data.collection(name).root())) {
      slots.remove(name);
    } else {
      load(name, true);
    }
  }

  private void load(String name, boolean now) {
    CollectionFiles files = data.collection(name);
    KnownDamage damage = new KnownDamage(name, files);
    try {
      if (now) {
        data.sync(); // The rename that put it there may have failed to sync.
      }
      VectorCollection collection = new VectorCollection(name, files, shared, damage);
      if (now || collection.handle().hadLog()) {
        collection.handle().run(_ -> {});
      }
      slots.put(name, new InService(collection, damage));
    } catch (IOException | RuntimeException e) {
      refuse(name, e, damage);
    }
  }

  private void refuse(String name, Exception failure, KnownDamage damage) {
    StoreException reason =
        StoreFailures.explainOpening("open collection " + name, failure, shared.disk);
    LOG.error("{}", reason.getMessage(), failure);
    slots.put(name, new Unavailable(reason, damage));
  }

  /** Tries again to open the collections whose trouble may have passed. */
  void retryUnavailable() {
    slots.forEach(
        (name, slot) -> {
          if (slot instanceof Unavailable(StoreException reason, _)
              && mayPass(reason)
              && tryClaim(name, slot)) {
            try {
              reload(name);
            } finally {
              release(name);
            }
          }
        });
  }

  private synchronized boolean tryClaim(String name, Slot expected) {
    return !closed && expected.equals(slots.get(name)) && claimed.add(name);
  }

  private static boolean mayPass(StoreException reason) {
    return reason instanceof StoreException.DiskFull
        || reason instanceof StoreException.IoFailure
        || reason instanceof StoreException.Busy;
  }

  void requireOpen() {
    if (closed) {
      throw shuttingDown();
    }
  }

  /** Refuses lookups from now on. Returns false if that was so already. */
  boolean stopServing() {
    boolean wasOpen = !closed;
    closed = true;
    return wasOpen;
  }

  static StoreException notFound(String name) {
    return new StoreException.NotFound(
        "there is no collection " + name + "; create it, or load records into it");
  }

  static StoreException underRepair(String name) {
    return new StoreException.Closed("collection " + name + " is being repaired; retry shortly");
  }

  static StoreException shuttingDown() {
    return new StoreException.Closed("the store is shutting down");
  }
}
