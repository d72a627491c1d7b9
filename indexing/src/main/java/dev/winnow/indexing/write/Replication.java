package dev.winnow.indexing.write;

import dev.winnow.indexing.model.StoreException;
import org.jspecify.annotations.Nullable;

/** What a backup asks of a catalog's writes. Thread-safe. */
public interface Replication {
  Replication NONE = () -> Role.NONE;

  enum Role {
    NONE,
    PRIMARY,
    FOLLOWER,
    /** A primary whose backup another server has taken over. */
    DEPOSED
  }

  Role role();

  /** Precedes every change. */
  default void requireWritable() {
    Role role = role();
    if (role == Role.FOLLOWER || role == Role.DEPOSED) {
      throw new StoreException.ReadOnly(
          (role == Role.FOLLOWER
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
