package dev.winnow.indexing;

import dev.winnow.indexing.check.KnownDamage;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.write.CatalogResources;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a catalog has under each name: a collection in service, or the reason why it is not. Reading
 * never waits. Whoever changes an entry first claims its name. The monitor guards only the claims,
 * so slow work on one name delays no other.
 */
final class CollectionRegistry {
  private static final Logger LOG = LoggerFactory.getLogger(CollectionRegistry.class);

  /** Start-up opens this many of the largest collections, and any that is slow to open. */
  private static final int OPENED_AT_START = 100;

  private static final long SLOW_TO_OPEN_BYTES = 64 << 20;

  /** Workers mostly wait for syncs, so there are more of them than processors. */
  static final int WORKERS = Math.clamp(4L * Runtime.getRuntime().availableProcessors(), 16, 64);

  sealed interface State {
    KnownDamage damage();
  }

  record InService(VectorCollection collection, KnownDamage damage) implements State {}

  record Unavailable(StoreException reason, KnownDamage damage) implements State {}

  record UnderRepair(KnownDamage damage) implements State {}

  /**
   * The threads that open, refresh, commit and close collections. None is ever interrupted: that
   * would close the files it is using.
   */
  final ThreadPoolExecutor workers =
      new ThreadPoolExecutor(
          WORKERS,
          WORKERS,
          1,
          TimeUnit.MINUTES,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().daemon().name("winnow-upkeep-", 0).factory());

  private final DataDirectory data;
  private final CatalogResources shared;

  private final Map<String, State> states = new ConcurrentSkipListMap<>();
  private final Set<String> claimed = new HashSet<>();
  private volatile boolean closed;

  CollectionRegistry(DataDirectory data, CatalogResources shared) {
    this.data = data;
    this.shared = shared;
    workers.allowCoreThreadTimeOut(true);
  }

  /** The state, or null if the name is free. Throws while the collection is being repaired. */
  @Nullable State get(String name) {
    requireOpen();
    State state = states.get(name);
    if (state == null) {
      DataDirectory.checkName(name);
    } else if (state instanceof UnderRepair) {
      throw underRepair(name);
    }
    return state;
  }

  /** Like {@link #get}, but throws for a free name. */
  State require(String name) {
    State state = get(name);
    if (state == null) {
      throw notFound(name);
    }
    return state;
  }

  /** The sole right to change one name's state, until it is closed. */
  final class Claim implements AutoCloseable {
    private final String name;

    private Claim(String name) {
      this.name = name;
    }

    /** Closes the collection and refuses its callers until {@link #reload}. Returns its damage. */
    KnownDamage suspend() {
      State old;
      synchronized (CollectionRegistry.this) {
        old = require(name);
        states.put(name, new UnderRepair(old.damage()));
        CollectionRegistry.this.notifyAll();
      }
      // Without a commit, which could merge away or rename the files that a check has named.
      end(old, () -> underRepair(name));
      return old.damage();
    }

    /** Makes a draft the collection of this free name, and opens it. */
    void install(CollectionFiles draft) {
      try {
        data.install(draft, name);
      } catch (IOException e) {
        throw StoreFailures.explain("create collection " + name, e, shared.disk);
      } finally {
        reload();
      }
      if (require(name) instanceof Unavailable state) {
        throw state.reason();
      }
    }

    /** Closes the collection and deletes its files. */
    void remove() {
      State old = require(name);
      end(old, () -> new StoreException.NotFound("collection " + name + " has been deleted"));
      old.damage().end();
      try {
        data.remove(name);
      } catch (IOException e) {
        throw StoreFailures.explain("delete collection " + name, e, shared.disk);
      } finally {
        reload();
      }
    }

    /**
     * Opens the collection that the disk has under this name, or frees the name if it has none. A
     * collection that was in service under it must have been ended.
     */
    void reload() {
      State old = states.get(name);
      if (old != null) {
        old.damage().end();
      }
      if (Files.notExists(data.collection(name).root())) {
        states.remove(name);
      } else {
        load(name, true);
      }
    }

    @Override
    public void close() {
      synchronized (CollectionRegistry.this) {
        claimed.remove(name);
        CollectionRegistry.this.notifyAll();
      }
    }
  }

  /** Closes a collection that is in service, without a commit. Its callers get this reason. */
  static void end(@Nullable State state, Supplier<StoreException> reason) {
    if (state instanceof InService(VectorCollection collection, _)) {
      collection.handle().end(reason, /* commit= */ false);
    }
  }

  /**
   * Waits for any other claim on the name, and takes its own.
   *
   * @param precondition runs under the monitor, and throws to refuse
   */
  synchronized Claim claim(String name, Runnable precondition) {
    awaitUntil(() -> isUnclaimed(name));
    precondition.run();
    claimed.add(name);
    return new Claim(name);
  }

  /** Throws during a repair, which is too long to wait for. */
  synchronized boolean isUnclaimed(String name) {
    var _ = get(name);
    return !claimed.contains(name);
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
    return states.size() + claimed.stream().filter(name -> !states.containsKey(name)).count();
  }

  /** A live view, by name. */
  Map<String, State> all() {
    return Collections.unmodifiableMap(states);
  }

  List<VectorCollection> inService() {
    return states.values().stream()
        .filter(InService.class::isInstance)
        .map(state -> ((InService) state).collection())
        .toList();
  }

  SortedMap<String, String> damaged() {
    SortedMap<String, String> reasons = new TreeMap<>();
    states.forEach(
        (name, state) -> {
          String reason =
              state instanceof Unavailable(StoreException refusal, _)
                  ? refusal.getMessage()
                  : state.damage().describe();
          if (reason != null) {
            reasons.put(name, reason);
          }
        });
    return reasons;
  }

  /** Fills the states at start-up. Most of a great many collections stay closed until used. */
  void loadAll() throws IOException {
    data.sync();
    inParallel(data.names(), name -> load(name, false));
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
        collection.handle().ensureOpen();
      } catch (IOException | RuntimeException e) {
        refuse(
            collection.name(), e, Objects.requireNonNull(states.get(collection.name())).damage());
      }
    }
  }

  private <T> void inParallel(List<T> items, Consumer<T> action) {
    items.stream()
        .map(item -> CompletableFuture.runAsync(() -> action.accept(item), workers))
        .toList()
        .forEach(CompletableFuture::join);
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
        collection.handle().ensureOpen();
      }
      states.put(name, new InService(collection, damage));
    } catch (IOException | RuntimeException e) {
      refuse(name, e, damage);
    }
  }

  private void refuse(String name, Exception failure, KnownDamage damage) {
    StoreException reason =
        StoreFailures.explainOpening("open collection " + name, failure, shared.disk);
    LOG.error("{}", reason.getMessage(), failure);
    states.put(name, new Unavailable(reason, damage));
  }

  /** Tries again to open the collections whose trouble may have passed. */
  void retryUnavailable() {
    states.forEach(
        (name, state) -> {
          if (state instanceof Unavailable(StoreException reason, _)
              && mayPass(reason)
              && tryClaim(name, state)) {
            try (Claim claim = new Claim(name)) {
              claim.reload();
            }
          }
        });
  }

  private synchronized boolean tryClaim(String name, State expected) {
    return !closed && expected.equals(states.get(name)) && claimed.add(name);
  }

  private static boolean mayPass(StoreException reason) {
    return reason instanceof StoreException.DiskFull
        || reason instanceof StoreException.IoFailure
        || reason instanceof StoreException.Busy;
  }

  boolean isOpen() {
    return !closed;
  }

  void requireOpen() {
    if (closed) {
      throw shuttingDown();
    }
  }

  /**
   * Refuses lookups, waits for the claims, commits and closes every collection, and unlocks the
   * directory. What takes longer than {@code patience} goes on in the background.
   */
  void close(Duration patience) {
    if (closed) {
      return;
    }
    closed = true;
    if (!CompletableFuture.supplyAsync(
            this::closeAll, Thread.ofPlatform().daemon().name("winnow-close")::start)
        .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
        .join()) {
      LOG.warn("Some collections are still closing; the next start will replay their logs");
    }
  }

  private boolean closeAll() {
    try (data) {
      awaitUntil(claimed::isEmpty);
      states.values().forEach(state -> state.damage().end());
      inParallel(inService(), each -> each.handle().end(CollectionRegistry::shuttingDown, true));
      return true;
    } finally {
      workers.shutdown();
    }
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
