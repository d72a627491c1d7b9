package dev.winnow.server;

import dev.winnow.indexing.backup.Backups;
import dev.winnow.indexing.backup.ObjectStore;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What {@link ServerOption#BACKUP} keeps, used without a server. Both calls only read it. They
 * throw {@link IllegalArgumentException} for a bad URL, and messages are fit to show to the user.
 *
 * @param time when the state that was read was written
 * @param damage what is wrong with it, a line for each file
 */
public record StoredBackup(Instant time, int collections, long bytes, List<String> damage) {
  /**
   * Fills an empty data directory, or adds one collection to a directory that is not in use.
   *
   * @param at null for the latest state
   * @param collection null for all collections and aliases
   */
  public static StoredBackup restore(
      URI url, Path data, @Nullable Instant at, @Nullable String collection) throws IOException {
    return of(() -> Backups.restore(ObjectStore.at(url), data, at, collection));
  }

  /** Reads every byte of the latest state, and verifies it. */
  public static StoredBackup check(URI url) throws IOException {
    return of(() -> Backups.check(ObjectStore.at(url)));
  }

  private static StoredBackup of(Supplier<Backups.Outcome> work) throws IOException {
    try {
      Backups.Outcome read = work.get();
      return new StoredBackup(read.time(), read.collections(), read.bytes(), read.damage());
    } catch (StoreException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
