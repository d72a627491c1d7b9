package dev.winnow.indexing.backup;

import java.time.Duration;

/** A catalog's tie to a backup. The catalog closes the store. */
public sealed interface BackupOptions {
  ObjectStore store();

  /**
   * Keeps the catalog in the store. An empty directory, or a follower's, takes the backup over.
   *
   * @param waits whether a change returns only once the backup has it too
   * @param retention how far back a restore can go
   */
  record Keep(ObjectStore store, boolean waits, Duration retention) implements BackupOptions {}

  /** Serves reads from what another catalog keeps in the store. */
  record Follow(ObjectStore store) implements BackupOptions {}
}
