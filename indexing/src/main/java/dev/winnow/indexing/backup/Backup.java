package dev.winnow.indexing.backup;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.write.Replication;
import java.io.Closeable;
import java.io.IOException;

/** A catalog's part in a backup, as its primary or as a follower. Thread-safe. */
public sealed interface Backup extends Replication, Closeable permits Primary, Follower {
  /**
   * Readies a data directory whose collections are not open yet, which may mean downloading them.
   *
   * @throws StoreException.Conflict if the directory and the backup do not belong together
   */
  static Backup attach(DataDirectory data, BackupOptions options) {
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
  static void requireNoCopy(DataDirectory data) throws IOException {
    Tie tie = Tie.read(data);
    if (tie != null && tie.isCopy()) {
      throw new StoreException.Conflict(
          "the data directory is a follower's, or an unfinished restore; start it with --follow or --backup, or run winnow restore on it");
    }
  }

  /** Begins the background work, once the collections are open. */
  void start(Served served);

  BackupStatus status();

  /** A primary first sends what the backup lacks, for a few seconds at most. */
  @Override
  void close();
}
