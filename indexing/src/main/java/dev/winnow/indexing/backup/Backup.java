package dev.winnow.indexing.backup;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.write.Replication;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A catalog's part in a backup, as its primary or as a follower. Thread-safe. */
public abstract sealed class Backup implements Replication, Closeable permits Primary, Follower {
  static final String NOTICES = "followers";

  /**
   * Where followers name the collections that they search, because a primary builds graphs early
   * only for those. It is a hint, and one that is lost costs only speed.
   */
  static final String SEARCH_NOTICE = NOTICES + "/searched";

  /** Well within the time for which a collection counts as searched. */
  static final Duration NOTICE_INTERVAL = Duration.ofSeconds(2);

  final DataDirectory data;
  final PatientStore store;
  final Troubles troubles;
  final ScheduledExecutorService timers =
      Executors.newScheduledThreadPool(
          2, Thread.ofPlatform().daemon().name("winnow-backup-timer-", 0).factory());

  Backup(DataDirectory data, ObjectStore store) {
    this.data = data;
    this.store = new PatientStore(store);
    this.troubles = this.store.troubles;
  }

  final void every(Duration period, Runnable work) {
    var _ =
        timers.scheduleWithFixedDelay(
            work, period.toNanos(), period.toNanos(), TimeUnit.NANOSECONDS);
  }

  /**
   * Readies a data directory whose collections are not open yet, which may mean downloading them.
   *
   * @throws StoreException.Conflict if the directory and the backup do not belong together
   */
  public static Backup attach(DataDirectory data, BackupOptions options) {
    try {
      return switch (options) {
        case BackupOptions.Keep keep -> new Primary(data, keep);
        case BackupOptions.Follow follow -> new Follower(data, follow.store());
      };
    } catch (IOException | RuntimeException e) {
      options.store().close();
      throw Backups.explain("use", options.store(), e);
    }
  }

  /** Refuses to serve a copy by itself: it lacks the log, and may be unfinished. */
  public static void requireNoCopy(DataDirectory data) throws IOException {
    Tie tie = Tie.read(data);
    if (tie != null && tie.isCopy()) {
      throw new StoreException.Conflict(
          "the data directory is a follower's, or an unfinished restore; start it with --follow or"
              + " --backup, or run winnow restore on it");
    }
  }

  /** Begins the background work, once the collections are open. */
  public abstract void start(Served served);

  public abstract BackupStatus status();

  /** A primary first sends what the backup lacks, for a few seconds at most. */
  @Override
  public abstract void close();
}
