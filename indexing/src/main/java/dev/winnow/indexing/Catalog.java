package dev.winnow.indexing;

import dev.winnow.indexing.CollectionRegistry.Claim;
import dev.winnow.indexing.CollectionRegistry.InService;
import dev.winnow.indexing.CollectionRegistry.Unavailable;
import dev.winnow.indexing.backup.Backup;
import dev.winnow.indexing.backup.BackupOptions;
import dev.winnow.indexing.backup.BackupStatus;
import dev.winnow.indexing.check.CheckOutcome;
import dev.winnow.indexing.merge.BackgroundLoop;
import dev.winnow.indexing.merge.Erasure;
import dev.winnow.indexing.merge.IngestThreads;
import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.CatalogStats;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.SnapshotReader;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.tune.CalibrationScheduler;
import dev.winnow.indexing.write.BackgroundTasks;
import dev.winnow.indexing.write.CatalogResources;
import dev.winnow.indexing.write.OpenIndexes;
import dev.winnow.indexing.write.Replication;
import dev.winnow.rerank.format.ResidentMemory;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.BooleanSupplier;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOConsumer;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The collections in one data directory. It owns them and their background threads. Thread-safe,
 * and looking a collection up never waits. A name that is not allowed is an {@link
 * IllegalArgumentException}; failures of the store are {@link StoreException}s.
 */
public final class Catalog implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(100);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(5);

  private final DataDirectory data;
  private final CatalogResources shared;

  private final CollectionRegistry registry;
  private final Aliases aliases;
  private final CatalogChecks checks;
  private final CalibrationScheduler calibrations;
  private final BackgroundLoop loops = new BackgroundLoop();

  private final @Nullable Backup backup;

  private Catalog(DataDirectory data, CatalogResources shared, @Nullable Backup backup) {
    this.backup = backup;
    this.data = data;
    this.shared = shared;

    registry = new CollectionRegistry(data, shared);
    aliases = new Aliases(data, registry, shared);
    checks = new CatalogChecks(data, shared, registry);
    calibrations =
        new CalibrationScheduler(
            () ->
                collections().stream()
                    .filter(VectorCollection::isOpen)
                    .map(VectorCollection::calibrationSubject)
                    .toList(),
            shared.cores::hasIdle,
            shared.options.prefetcher(),
            System::nanoTime);
  }

  /**
   * Locks the directory, creating it if need be, replays every log, and opens the largest
   * collections. One that cannot be opened is logged, left as it is and listed by {@link #damaged}.
   *
   * @throws StoreException.Conflict if the directory is in use
   * @throws StoreException.NewerFormat if a newer Winnow has used it
   */
  public static Catalog open(Path directory, CatalogOptions options) {
    return openWithBackup(directory, options, null);
  }

  /**
   * The same, tied to a backup if one is given. An empty directory is first filled from it.
   *
   * @throws StoreException.Conflict also if the directory and the backup do not belong together
   */
  public static Catalog openWithBackup(
      Path directory, CatalogOptions options, @Nullable BackupOptions backup) {
    return open(directory, options, IndexCommits::mapped, backup);
  }

  static Catalog open(Path root, CatalogOptions options, IOFunction<Path, Directory> directories) {
    return open(root, options, directories, null);
  }

  private static Catalog open(
      Path root,
      CatalogOptions options,
      IOFunction<Path, Directory> directories,
      @Nullable BackupOptions tie) {
    DataDirectory data = null;
    Backup backup = null;
    try {
      data = new DataDirectory(root);
      if (tie == null) {
        Backup.requireNoCopy(data);
      } else {
        backup = Backup.attach(data, tie);
      }
      Replication replication = backup == null ? Replication.NONE : backup;
      Catalog catalog =
          new Catalog(
              data,
              new CatalogResources(root, data.pacer(), options, directories, replication),
              backup);
      catalog.start();
      return catalog;
    } catch (IOException | StoreException e) {
      IOUtils.closeWhileHandlingException(backup, data);
      throw StoreFailures.explain("open the data directory " + root, e, false);
    }
  }

  private void start() throws IOException {
    aliases.loadAll();
    registry.loadAll();
    loops.every("winnow-tick", TICK, () -> shared.openIndexes.tick(registry.workers));
    loops.every("winnow-trim", TICK, shared.openIndexes::trim);
    loops.every("winnow-retry", BackgroundTasks.RETRY, registry::retryUnavailable);
    if (shared.options.scrubBytesPerSecond() > 0) {
      loops.start("winnow-scrub", () -> checks.scrub(loops));
    }
    Duration within = shared.options.eraseWithin();
    if (within != null && shared.replication.role() != BackupRole.FOLLOWER) {
      loops.start("winnow-erase", () -> erase(new Erasure(within)));
    }
    calibrations.start();
    if (backup != null) {
      backup.start(new ServedCatalog(registry, aliases));
    }
  }

  private void erase(Erasure erasure) {
    while (true) {
      collections().forEach(each -> BackgroundTasks.erase(each.handle(), erasure, loops));
      loops.sleep(erasure.step().toNanos());
    }
  }

  /** Finishes the calibrations that are due, at full speed on the calling thread. */
  public void calibrateNow() {
    calibrations.runNow();
  }

  /**
   * Creates a collection.
   *
   * @return false if it was already there with these settings
   * @throws StoreException.Conflict if it is there with others, or the catalog is full
   */
  public boolean create(String name, CollectionSpec settings) {
    return create(name, settings, Set.of());
  }

  /** The same, except that an existing collection may differ in the settings that are named. */
  public boolean create(String name, CollectionSpec settings, Set<String> leftOut) {
    if (createIfMissing(name, settings)) {
      return true;
    }
    Optional<String> conflict = get(name).settings().conflictWith(settings, leftOut);
    if (conflict.isPresent()) {
      throw new StoreException.Conflict(
          "collection %s exists with %s; delete it first, or choose another name"
              .formatted(name, conflict.get()));
    }
    return false;
  }

  /** The collection, which is created with these settings only if it is missing. */
  public VectorCollection getOrCreate(String name, CollectionSpec settings) {
    return find(name)
        .orElseGet(
            () -> {
              createIfMissing(name, settings);
              return get(name);
            });
  }

  /** The collection. Throws {@link StoreException.NotFound}, or whatever kept it from opening. */
  public VectorCollection get(String name) {
    return find(name).orElseThrow(() -> CollectionRegistry.notFound(name));
  }

  /** Like {@link #get}, but empty for a missing collection. */
  public Optional<VectorCollection> find(String name) {
    return switch (registry.get(aliases.resolve(name))) {
      case null -> Optional.empty();
      case InService(VectorCollection collection, _) -> Optional.of(collection);
      case Unavailable(StoreException reason, _) -> throw reason;
      case CollectionRegistry.UnderRepair _ -> throw CollectionRegistry.underRepair(name);
    };
  }

  /** Second names, which serve in every call here but those that drop or restore. */
  public Aliases aliases() {
    return aliases;
  }

  /** The collections in service, by name. */
  public List<VectorCollection> collections() {
    return registry.inService();
  }

  /** The collections that could not be opened or have damaged files, each with the reason. */
  public SortedMap<String, String> damaged() {
    return registry.damaged();
  }

  /**
   * Verifies every checksum of a collection, also of one that could not be opened. It serves
   * meanwhile, except during a repair, after which {@link #get} returns a new object for it.
   *
   * @param hasLeft whether the caller has stopped waiting, which ends a check but not a repair
   */
  public CheckOutcome check(String name, boolean repair, BooleanSupplier hasLeft) {
    if (repair) {
      shared.replication.requireWritable();
    }
    return checks.check(aliases.resolve(name), repair, hasLeft);
  }

  /** Deletes a collection and its files, also one that could not be opened. */
  public void drop(String name) {
    shared.replication.requireWritable();
    try (Claim claim = registry.claim(name, () -> aliases.requireDroppable(name))) {
      claim.remove();
      // Under the claim, since a new collection of this name would hide the drop from the backup.
      shared.replication.awaitBackup(null);
    } catch (StoreException.NotFound e) {
      // This may repeat a drop that the backup still lacks, and its sender will take it as done.
      shared.replication.awaitBackup(null);
      throw e;
    }
  }

  /**
   * Creates a collection from a snapshot, which is verified first. A failure leaves nothing behind.
   * The stream is not closed.
   *
   * @throws InvalidInputException if the archive is not a sound snapshot
   * @throws StoreException.Conflict if the name is taken, or the catalog is full
   * @throws IOException only if the stream fails
   */
  public VectorCollection restore(String name, InputStream archive) throws IOException {
    shared.replication.requireWritable();
    requireUnused(name);
    CollectionFiles draft = data.draft();
    try {
      new SnapshotReader(archive, draft, shared.disk, shared.pacer).unpack();
      VectorCollection restored;
      try (Claim claim = registry.claim(name, () -> requireUnused(name))) {
        claim.install(draft);
        restored = get(name);
      }
      shared.replication.awaitBackup(restored.handle());
      return restored;
    } finally {
      data.abandon(draft);
    }
  }

  /**
   * Lends an empty catalog with the same options. Its files are deleted when the work ends, or
   * after a crash by the next start.
   */
  public void withScratch(IOConsumer<Catalog> work) throws IOException {
    CollectionFiles draft = data.draft();
    try (Catalog scratch = open(draft.root(), shared.options)) {
      work.accept(scratch);
    } finally {
      data.abandon(draft);
    }
  }

  /** The threads that help with writes, for callers that have their own share of that work. */
  public IngestThreads ingestThreads() {
    return shared.ingest;
  }

  public BackupStatus backupStatus() {
    return backup == null ? BackupStatus.NONE : backup.status();
  }

  public CatalogStats stats() {
    return new CatalogStats(
        collections().size(),
        shared.openIndexes.size(),
        damaged().size(),
        shared.disk.freeBytes(),
        shared.throttle.usedBytes(),
        shared.options.indexingMemoryBytes(),
        ResidentMemory.usedBytes(),
        ResidentMemory.budget(),
        OpenIndexes.mappedFiles(),
        checks.scrubPasses.get());
  }

  /**
   * Commits, aborts merges and unlocks the directory. Calls under way finish or throw {@link
   * StoreException.Closed}. It returns within five seconds, and three more with a backup; if the
   * disk is slower than that, the rest goes on in the background and the process may exit, since
   * the log has every write.
   */
  @Override
  public synchronized void close() {
    if (backup != null) {
      backup.close();
    }
    loops.close();
    calibrations.close();
    registry.close(CLOSE_PATIENCE);
  }

  /** Creates the collection unless there is one, with any settings. Returns whether it did. */
  public boolean createIfMissing(String name, CollectionSpec settings) {
    shared.replication.requireWritable();
    boolean created = installIfMissing(name, settings);
    find(name).ifPresent(collection -> shared.replication.awaitBackup(collection.handle()));
    return created;
  }

  private boolean installIfMissing(String name, CollectionSpec settings) {
    Runnable precondition =
        () -> {
          if (find(name).isEmpty()) {
            requireCreatable(name);
          }
        };
    CollectionFiles draft = data.draft();
    try (Claim claim = registry.claim(name, precondition)) {
      if (find(name).isPresent()) {
        return false;
      }
      draft.createEmpty(Manifest.of(settings));
      claim.install(draft);
      return true;
    } catch (IOException e) {
      throw StoreFailures.explain("create collection " + name, e, shared.disk);
    } finally {
      data.abandon(draft);
    }
  }

  private void requireUnused(String name) {
    if (registry.get(name) != null) {
      throw new StoreException.Conflict(
          "collection " + name + " exists; restore under another name, or delete it first");
    }
    requireCreatable(name);
  }

  private void requireCreatable(String name) {
    if (aliases.has(name)) {
      throw new StoreException.Conflict(
          name + " is an alias; create the collection under another name, and switch the alias");
    }
    int limit = shared.options.limits().maxCollections();
    if (registry.count() >= limit) {
      throw new StoreException.Conflict(
          "collection %s cannot be created: the limit of %d collections is reached; delete one, or raise --max-collections"
              .formatted(name, limit));
    }
  }
}
