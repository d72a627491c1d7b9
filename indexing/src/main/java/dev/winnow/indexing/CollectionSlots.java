package dev.winnow.indexing;

import dev.winnow.indexing.check.KnownDamage;
import dev.winnow.indexing.disk.StoreFailures;
import dev.winnow.indexing.files.CollectionFiles;
import dev.winnow.indexing.files.DataDirectory;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.open.OpenCollections;
import dev.winnow.indexing.write.CatalogResources;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a catalog has under each name: a collection in service, or the reason why it is not. Reading
 * never waits. Whoever adds, replaces or removes a slot holds this object's monitor.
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
  private final OpenCollections open;
  private final Map<String, Slot> slots = new ConcurrentSkipListMap<>();
  private volatile boolean closed;

  CollectionSlots(DataDirectory data, CatalogResources shared, OpenCollections open) {
    this.data = data;
    this.shared = shared;
    this.open = open;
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

  /** Keeps every other caller away from the collection's files until {@link #reload}. */
  void beginRepair(String name, Slot slot) {
    slots.put(name, new UnderRepair(slot.damage()));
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
    for (int i = 0; i < largestFirst.size() && open.isBelowHalf(); i++) {
      VectorCollection collection = largestFirst.get(i);
      if (i >= OPENED_AT_START && collection.stats().diskBytes() < SLOW_TO_OPEN_BYTES) {
        break;
      }
      try {
        collection.open();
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
      VectorCollection collection = new VectorCollection(name, files, shared, open, damage);
      if (now || collection.hasLogToReplay()) {
        collection.open();
      }
      slots.put(name, new InService(collection, damage));
    } catch (IOException | RuntimeException e) {
      refuse(name, e, damage);
    }
  }

  private void refuse(String name, Exception failure, KnownDamage damage) {
    StoreException reason =
        StoreFailures.explainOpening("open collection " + name, failure, shared.disk());
    LOG.error("{}", reason.getMessage(), failure);
    slots.put(name, new Unavailable(reason, damage));
  }

  /** Tries again to open the collections whose trouble may have passed. */
  synchronized void retryUnavailable() {
    slots.forEach(
        (name, slot) -> {
          if (slot instanceof Unavailable(StoreException reason, _) && mayPass(reason) && !closed) {
            reload(name);
          }
        });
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
