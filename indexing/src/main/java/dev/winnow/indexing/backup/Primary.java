package dev.winnow.indexing.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.backup.BackupState.Update;
import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.write.IndexHandle;
import dev.winnow.rerank.os.ThreadPriority;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a catalog in a backup. One thread works in rounds, once a second or as soon as a caller
 * waits: it packs what all logs have gained, and writes one step for that and for the commits that
 * other threads have uploaded meanwhile. It holds no lock of any collection, so a store that is
 * slow or away delays nobody but the callers who wait for it.
 */
final class Primary extends Backup {
  private static final Logger LOG = LoggerFactory.getLogger(Primary.class);

  private static final Duration ROUND = Duration.ofSeconds(1);
  private static final Duration WAIT_PATIENCE = Duration.ofSeconds(20);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(3);
  private static final int UPLOADERS = 4;

  private final BackupOptions.Keep options;
  private final Blobs blobs;
  private final Map<IndexHandle, Shipment> shipments = new HashMap<>();
  private final ExecutorService uploaders =
      Executors.newFixedThreadPool(UPLOADERS, Primary::lowPriorityThread);

  /** For commits that writers wait for, which a busy machine would starve at a low priority. */
  private final ExecutorService urgentUploaders =
      Executors.newFixedThreadPool(
          UPLOADERS, Thread.ofPlatform().daemon().name("winnow-backup-urgent").factory());

  /** Null until the store has answered, if it was away at the start. */
  private volatile @Nullable Ownership ownership;

  private volatile @Nullable String deposedBecause;
  private volatile long wholeAtNanos = System.nanoTime();
  private volatile boolean closed;

  /** Guarded by the monitor. Each caller that waits draws the next number. */
  private long requests;

  /** Guarded by the monitor. */
  private Round lastRound = new Round(-1, Set.of(), false, false);

  /** Only for the thread that reads the notices. */
  private byte @Nullable [] lastNotice;

  /**
   * What the backup has of all that came before a request.
   *
   * @param collections those of which it has everything
   * @param names whether it has the drops and the aliases
   */
  private record Round(
      long request, Set<IndexHandle> collections, boolean names, boolean everything) {}

  Primary(DataDirectory data, BackupOptions.Keep options) throws IOException {
    super(data, options.store());
    this.options = options;
    blobs = new Blobs(store);
    Tie tie = Tie.read(data);
    if (tie != null && !tie.isCopy()) {
      store.giveUpSoon();
    }
    try {
      ownership = new Ownership(data, store);
    } catch (IOException e) {
      if (tie == null || tie.isCopy()) {
        throw e;
      }
      troubles.failed(this, "claim " + store, e); // It was the owner, so it serves meanwhile.
    }
  }

  private static Thread lowPriorityThread(Runnable work) {
    return Thread.ofPlatform()
        .daemon()
        .name("winnow-backup-upload")
        .unstarted(
            () -> {
              ThreadPriority.lowerThisThread();
              work.run();
            });
  }

  @Override
  public void start(Served served) {
    store.neverGiveUp();
    Thread.ofPlatform().daemon().name("winnow-backup").start(() -> ship(served));
    every(NOTICE_INTERVAL, () -> heedSearches(served));
    Retention retention = new Retention(new Journal(store), options.retention());
    every(ROUND, () -> retain(retention));
  }

  private void heedSearches(Served served) {
    try {
      byte[] notice = store.once().get(SEARCH_NOTICE);
      if (notice != null && !Arrays.equals(notice, lastNotice)) {
        lastNotice = notice;
        Set<String> names = new String(notice, UTF_8).lines().collect(Collectors.toSet());
        served.handles().stream()
            .filter(handle -> names.contains(handle.name()))
            .forEach(IndexHandle::noteSearch);
      }
    } catch (IOException e) {
      LOG.debug("Could not learn what followers search", e);
    }
  }

  private void ship(Served served) {
    try {
      while (!closed && deposedBecause == null) {
        long began = System.nanoTime();
        long request = lastRequest();
        try {
          Ownership owner = ownership == null ? new Ownership(data, store) : ownership;
          ownership = owner;
          Round round = round(request, served, owner);
          troubles.ended(this);
          finish(round, began);
        } catch (StoreException.Conflict e) {
          depose(String.valueOf(e.getMessage()));
        } catch (IOException | RuntimeException | Error e) {
          store.pause(0);
          troubles.failed(this, "back up to " + store, e);
          if (!(e instanceof IOException)) {
            // Nobody can say what was published, so every collection starts from the last state.
            shipments.values().forEach(Shipment::abandon);
            shipments.clear();
            ownership = null;
          }
          store.pause(ROUND.toMillis());
        }
      }
    } catch (CancellationException e) {
      LOG.debug("The backup has stopped");
    } finally {
      shipments.values().forEach(Shipment::end);
    }
  }

  private Round round(long request, Served served, Ownership owner) throws IOException {
    // In this order, so that an alias is never seen without its collection.
    Map<String, String> aliases = new TreeMap<>(served.aliases());
    Set<String> names = served.names();
    track(served.handles(), owner);

    Map<String, Update> updates = new TreeMap<>();
    Set<IndexHandle> whole = shipLogs(owner, updates);

    BackupState state = owner.state();
    state
        .aliases()
        .forEach(
            (alias, collection) -> {
              if (served.isAlias(alias)) {
                aliases.putIfAbsent(alias, collection);
              }
            });
    List<String> dropped =
        state.collections().keySet().stream()
            .filter(name -> !names.contains(name) && !updates.containsKey(name))
            .toList();
    // A switch waits for its new collection, and the drop of the old one waits for the switch.
    Set<String> behind =
        shipments.keySet().stream()
            .filter(handle -> !whole.contains(handle))
            .map(IndexHandle::name)
            .collect(Collectors.toSet());
    Map<String, String> ready = new TreeMap<>();
    aliases.forEach(
        (alias, collection) ->
            ready.compute(
                alias,
                (_, _) ->
                    behind.contains(collection) || !names.contains(collection)
                        ? state.aliases().get(alias)
                        : collection));
    boolean switches = !ready.equals(state.aliases());
    List<String> drops = dropped.stream().filter(name -> !ready.containsValue(name)).toList();

    List<String> lacks =
        state.stamp().lacks().stream()
            .filter(name -> names.contains(name) && !updates.containsKey(name))
            .toList();
    boolean idle =
        updates.isEmpty() && drops.isEmpty() && !switches && lacks.equals(state.stamp().lacks());
    boolean owned =
        idle
            ? owner.holds()
            : owner.write(
                updates, drops, switches ? ready : null, firstUnsettledBlob(owner), lacks);
    if (!owned) {
      throw new StoreException.Conflict("another server has taken over " + store);
    }
    for (Shipment shipment : shipments.values()) {
      boolean awaited = options.waits() && !shipment.logContinues();
      shipment.uploadIfDue(blobs, awaited ? urgentUploaders : uploaders, this::request);
    }
    boolean namesDone = ready.equals(aliases) && drops.size() == dropped.size();
    // A collection that cannot be opened has no shipment, and must show in the lag too.
    boolean all =
        whole.stream().map(IndexHandle::name).collect(Collectors.toSet()).containsAll(names);
    return new Round(request, whole, namesDone, namesDone && behind.isEmpty() && all);
  }

  private void track(List<IndexHandle> handles, Ownership owner) {
    Set<IndexHandle> gone = new HashSet<>(shipments.keySet());
    for (IndexHandle handle : handles) {
      gone.remove(handle);
      shipments.computeIfAbsent(handle, _ -> new Shipment(handle, owner, troubles));
    }
    gone.forEach(handle -> Objects.requireNonNull(shipments.remove(handle)).end());
  }

  /** Returns the collections of which the backup has everything, once the updates are written. */
  private Set<IndexHandle> shipLogs(Ownership owner, Map<String, Update> updates)
      throws IOException {
    Blobs.Packer packer = blobs.new Packer(owner::newBlob);
    Map<IndexHandle, Shipment.Load> loads = new HashMap<>();
    shipments.forEach(
        (handle, shipment) -> loads.computeIfAbsent(handle, _ -> shipment.pack(packer)));
    packer.flush();
    Set<IndexHandle> whole = new HashSet<>();
    loads.forEach(
        (handle, load) -> {
          if (Objects.requireNonNull(shipments.get(handle)).publish(load, updates)) {
            whole.add(handle);
          }
        });
    return whole;
  }

  private String firstUnsettledBlob(Ownership owner) {
    return shipments.values().stream()
        .flatMap(Shipment::unsettledBlobs)
        .min(Comparator.naturalOrder())
        .orElseGet(owner::nextBlob);
  }

  /** Tells the callers who wait, and rests until the next round. */
  private synchronized void finish(Round round, long began) {
    lastRound = round;
    if (round.everything) {
      wholeAtNanos = began;
    }
    notifyAll();
    awaitUntil(() -> requests > round.request, began + ROUND.toNanos());
  }

  private synchronized void depose(String reason) {
    LOG.error("This server takes no more writes: {}", reason);
    deposedBecause = reason;
    timers.shutdown();
    store.close();
    notifyAll();
  }

  private void retain(Retention retention) {
    Ownership owner = ownership;
    try {
      if (owner != null && retention.runIfDue(owner.state())) {
        troubles.ended(timers);
      }
    } catch (IOException | RuntimeException e) {
      if (!timers.isShutdown()) {
        troubles.failed(timers, "remove old files from " + store, e);
      }
    }
  }

  @Override
  public BackupRole role() {
    return deposedBecause == null ? BackupRole.PRIMARY : BackupRole.DEPOSED;
  }

  @Override
  public void awaitBackup(@Nullable IndexHandle changed) {
    if (!options.waits()) {
      return;
    }
    boolean kept =
        await(
            round ->
                changed == null
                    ? round.names
                    : round.collections.contains(changed) || changed.hasEnded(),
            WAIT_PATIENCE);
    if (changed != null) {
      changed.requireInService();
    }
    if (!kept) {
      requireWritable();
      throw new StoreException.IoFailure(
          "the change is stored on this server, but the backup does not have it yet; retry, and see"
              + " GET /backup",
          null);
    }
  }

  /** Waits for a round that begins after this call and has this outcome. */
  private synchronized boolean await(Predicate<Round> outcome, Duration patience) {
    long request = request();
    BooleanSupplier done = () -> lastRound.request >= request && outcome.test(lastRound);
    awaitUntil(done, System.nanoTime() + patience.toNanos());
    return done.getAsBoolean();
  }

  private synchronized long request() {
    notifyAll();
    return ++requests;
  }

  private synchronized long lastRequest() {
    return requests;
  }

  private synchronized void awaitUntil(BooleanSupplier condition, long deadline) {
    try {
      while (!condition.getAsBoolean()
          && !closed
          && deposedBecause == null
          && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public BackupStatus status() {
    BackupStatus status =
        troubles.status(role(), Duration.ofNanos(System.nanoTime() - wholeAtNanos));
    return deposedBecause == null
        ? status
        : new BackupStatus(BackupRole.DEPOSED, status.lag(), deposedBecause, status.failures());
  }

  @Override
  public synchronized void close() {
    if (!closed && deposedBecause == null && !await(Round::everything, CLOSE_PATIENCE)) {
      LOG.warn("The backup lacks the last changes; they follow at the next start");
    }
    closed = true;
    notifyAll();
    timers.shutdown();
    uploaders.shutdown();
    urgentUploaders.shutdown();
    store.close();
  }
}
