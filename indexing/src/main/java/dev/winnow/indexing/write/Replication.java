package dev.winnow.indexing.write;

import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.model.StoreException;
import org.jspecify.annotations.Nullable;

/** What a backup asks of a catalog's writes. Thread-safe. */
public interface Replication {
  Replication NONE = () -> BackupRole.NONE;

  BackupRole role();

  /** Precedes every change. */
  default void requireWritable() {
    BackupRole role = role();
    if (role == BackupRole.FOLLOWER || role == BackupRole.DEPOSED) {
      throw new StoreException.ReadOnly(
          (role == BackupRole.FOLLOWER
                  ? "this server is a follower"
                  : "another server has taken over this one's backup")
              + "; send writes to the primary");
    }
  }

  /**
   * Follows every change, and throws if it may not be acknowledged.
   *
   * @param changed the collection, or null after a drop or a change of aliases
   */
  default void awaitBackup(@Nullable IndexHandle changed) {}
}
