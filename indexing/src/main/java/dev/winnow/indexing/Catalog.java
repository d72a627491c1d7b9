package dev.winnow.indexing;

import dev.winnow.indexing.disk.DiskSpace;
import dev.winnow.indexing.disk.StoreFailures;
import dev.winnow.indexing.files.CollectionFiles;
import dev.winnow.indexing.files.DataDirectory;
import dev.winnow.indexing.files.IndexCommits;
import dev.winnow.indexing.files.Manifest;
import dev.winnow.indexing.files.SnapshotReader;
import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.CatalogStats;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.write.BackgroundTasks;
import dev.winnow.indexing.write.CatalogResources;
import dev.winnow.indexing.write.IndexingMemory;
import dev.winnow.rerank.format.ResidentMemory;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The collections in one data directory. It owns them and their background threads. Thread-safe,
 * and looking a collection up never waits. A name that is not allowed is an {@link
 * IllegalArgumentException}; failures of the store are {@link StoreException}s.
 */
public final class Catalog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
  private static final Duration TICK = Duration.ofMillis(100);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(5);

  private sealed interface Slot {}

  private record InService(VectorCollection collection) implements Slot {}

  private record Unavailable(StoreException reason) implements Slot {}

  private final DataDirectory data;
  private final CatalogResources shared;
  private final Map<String, Slot> slots = new ConcurrentSkipListMap<>();

  /** Held to add, replace or remove a slot. */
  private final Object changes = new Object();

  // Neither pool is ever interrupted: that would close the files its threads are using.
  private final ScheduledExecutorService timer =
      Executors.newScheduledThreadPool(
          2, Thread.ofPlatform().daemon().name("winnow-timer-", 0).factory());
  private final ExecutorService workers =
      Executors.newCachedThreadPool(
          Thread.ofPlatform().daemon().name("winnow-upkeep-", 0).factory());
  private volatile boolean closed;

  private Catalog(DataDirectory data, CatalogResources shared) {
    this.data = data;
    this.shared = shared;
  }

  /**
   * Locks the directory, creating it if need be, and recovers and warms every collection. One that
   * cannot be opened is logged, left as it is and listed by {@link #unavailable}.
   *
   * @throws StoreException.Conflict if the directory is in use
   * @throws StoreException.NewerFormat if a newer Winnow has used it
   */
  public static Catalog open(Path directory, CatalogOptions options) {
    return open(directory, options, IndexCommits::mapped);
  }

  static Catalog open(Path root, CatalogOptions options, IOFunction<Path, Directory> directories) {
    DataDirectory data = null;
    try {
      data = new DataDirectory(root);
      DiskSpace disk = new DiskSpace(root, options.minFreeDiskBytes());
      IndexingMemory memory = new IndexingMemory(options.indexingMemoryBytes());
      Catalog catalog = new Catalog(data, new CatalogResources(options, disk, memory, directories));
      data.names().forEach(catalog::load);
      catalog.every(TICK, catalog::tick);
      catalog.every(BackgroundTasks.RETRY, catalog::retryUnavailable);
      return catalog;
    } catch (IOException e) {
      if (data != null) {
        data.close();
      }
      throw StoreFailures.explain("open the data directory " + root, e, false);
    }
  }

  /**
   * Creates a collection.
   *
   * @return false if it was already there with these settings
   * @throws StoreException.Conflict if it is there with others
   */
  public boolean create(String name, CollectionSpec settings) {
    synchronized (changes) {
      Optional<CollectionSpec> existing = find(name).map(VectorCollection::settings);
      if (existing.isEmpty()) {
        createEmpty(name, settings);
      } else if (!existing.get().equals(settings)) {
        throw new StoreException.Conflict(
            "collection %s exists with %s, not %s; delete it first, or choose another name"
                .formatted(name, describe(existing.get()), describe(settings)));
      }
      return existing.isEmpty();
    }
  }

  /** The collection, which is created with these settings only if it is missing. */
  public VectorCollection getOrCreate(String name, CollectionSpec settings) {
    return find(name)
        .orElseGet(
            () -> {
              synchronized (changes) {
                return find(name).orElseGet(() -> createEmpty(name, settings));
              }
            });
  }

  /** The collection. Throws {@link StoreException.NotFound}, or whatever kept it from opening. */
  public VectorCollection get(String name) {
    return find(name).orElseThrow(() -> notFound(name));
  }

  /** Like {@link #get}, but empty for a missing collection. */
  public Optional<VectorCollection> find(String name) {
    return switch (slot(name)) {
      case null -> Optional.empty();
      case InService(VectorCollection collection) -> Optional.of(collection);
      case Unavailable(StoreException reason) -> throw reason;
    };
  }

  /** The collections in service, by name. */
  public List<VectorCollection> collections() {
    return slots.values().stream()
        .filter(InService.class::isInstance)
        .map(slot -> ((InService) slot).collection())
        .toList();
  }

  /** The collections that could not be opened, each with the reason. */
  public SortedMap<String, StoreException> unavailable() {
    SortedMap<String, StoreException> reasons = new TreeMap<>();
    slots.forEach(
        (name, slot) -> {
          if (slot instanceof Unavailable(StoreException reason)) {
            reasons.put(name, reason);
          }
        });
    return reasons;
  }

  /** Deletes a collection and its files, also one that could not be opened. */
  public void drop(String name) {
    synchronized (changes) {
      Slot slot = slot(name);
      if (slot == null) {
        throw notFound(name);
      }
      if (slot instanceof InService(VectorCollection collection)) {
        collection.discard();
      }
      try {
        data.remove(name);
      } catch (IOException e) {
        throw StoreFailures.explain("delete collection " + name, e, shared.disk());
      } finally {
        load(name);
      }
    }
  }

  /**
   * Creates a collection from a snapshot, which is verified first. A failure leaves nothing behind.
   * The stream is not closed.
   *
   * @throws InvalidInputException if the archive is not a sound snapshot
   * @throws StoreException.Conflict if the name is taken
   * @throws IOException only if the stream fails
   */
  public VectorCollection restore(String name, InputStream archive) throws IOException {
    requireUnused(name);
    CollectionFiles draft = data.draft();
    try {
      new SnapshotReader(archive, draft, shared.disk()).unpack();
      synchronized (changes) {
        requireUnused(name);
        return install(draft, name);
      }
    } finally {
      data.abandon(draft);
    }
  }

  public CatalogStats stats() {
    return new CatalogStats(
        collections().size(),
        unavailable().size(),
        shared.disk().freeBytes(),
        shared.memory().usedBytes(),
        shared.options().indexingMemoryBytes(),
        ResidentMemory.usedBytes(),
        ResidentMemory.budget());
  }

  /**
   * Commits, aborts merges and unlocks the directory. Calls under way finish or throw {@link
   * StoreException.Closed}. It returns within five seconds; if the disk is slower than that, the
   * rest goes on in the background and the process may exit, since the log has every write.
   */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    timer.shutdown();
    boolean finished =
        CompletableFuture.supplyAsync(this::closeCollections, workers)
            .completeOnTimeout(false, CLOSE_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
            .join();
    if (!finished) {
      LOG.warn("Some collections are still closing; the next start will replay their logs");
    }
  }

  private boolean closeCollections() {
    synchronized (changes) {
      try {
        collections().stream()
            .map(collection -> CompletableFuture.runAsync(collection::close, workers))
            .toList()
            .forEach(CompletableFuture::join);
        return true;
      } finally {
        workers.shutdown();
        data.close();
      }
    }
  }

  private VectorCollection createEmpty(String name, CollectionSpec settings) {
    CollectionFiles draft = data.draft();
    try {
      draft.createEmpty(Manifest.of(settings));
      return install(draft, name);
    } catch (IOException e) {
      throw StoreFailures.explain("create collection " + name, e, shared.disk());
    } finally {
      data.abandon(draft);
    }
  }

  private VectorCollection install(CollectionFiles draft, String name) {
    try {
      data.install(draft, name);
    } catch (IOException e) {
      throw StoreFailures.explain("create collection " + name, e, shared.disk());
    } finally {
      load(name);
    }
    return get(name);
  }

  /** Makes the slot say what the disk holds under this name, which no open collection has. */
  private void load(String name) {
    CollectionFiles files = data.collection(name);
    if (Files.notExists(files.root())) {
      slots.remove(name);
      return;
    }
    try {
      data.sync();
      VectorCollection collection = new VectorCollection(name, files, shared);
      collection.warm();
      slots.put(name, new InService(collection));
    } catch (IOException | RuntimeException e) {
      StoreException reason =
          StoreFailures.explainOpening("open collection " + name, e, shared.disk());
      LOG.error("{}", reason.getMessage(), e);
      slots.put(name, new Unavailable(reason));
    }
  }

  private void retryUnavailable() {
    synchronized (changes) {
      unavailable()
          .forEach(
              (name, reason) -> {
                boolean mayPass =
                    reason instanceof StoreException.DiskFull
                        || reason instanceof StoreException.IoFailure;
                if (mayPass && !closed) {
                  load(name);
                }
              });
    }
  }

  private void tick() {
    collections().forEach(collection -> collection.tick(workers));
  }

  private void every(Duration period, Runnable task) {
    Runnable guarded =
        () -> {
          try {
            task.run();
          } catch (RuntimeException | Error e) {
            // If it got out, the timer would never run the task again.
            if (!closed) {
              LOG.error("Background work failed", e);
            }
          }
        };
    var _ =
        timer.scheduleWithFixedDelay(
            guarded, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
  }

  private @Nullable Slot slot(String name) {
    if (closed) {
      throw new StoreException.Closed("the store is shutting down");
    }
    Slot slot = slots.get(name);
    if (slot == null) {
      DataDirectory.checkName(name);
    }
    return slot;
  }

  private void requireUnused(String name) {
    if (slot(name) != null) {
      throw new StoreException.Conflict(
          "collection " + name + " exists; restore under another name, or delete it first");
    }
  }

  private static StoreException notFound(String name) {
    return new StoreException.NotFound(
        "there is no collection " + name + "; create it, or load records into it");
  }

  private static String describe(CollectionSpec settings) {
    return "dimensions %d, metric %s and bits %d"
        .formatted(
            settings.dimensions(),
            settings.metric().name().toLowerCase(Locale.ROOT),
            settings.bits());
  }
}
