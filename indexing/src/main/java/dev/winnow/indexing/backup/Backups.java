package dev.winnow.indexing.backup;

import dev.winnow.indexing.backup.BackupState.IndexFile;
import dev.winnow.indexing.backup.BackupState.Piece;
import dev.winnow.indexing.backup.BackupState.Saved;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.StoreFailures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.util.IORunnable;
import org.jspecify.annotations.Nullable;

/** What is done with a backup without a server. Each call only reads the store, and closes it. */
public final class Backups {
  /**
   * The state that was restored or checked.
   *
   * @param damage what is wrong with it, a line for each file
   */
  public record Outcome(Instant time, int collections, long bytes, List<String> damage) {}

  private Backups() {}

  /**
   * Fills an empty data directory, or adds one collection to a directory that is not in use.
   *
   * @param at null for the latest state
   * @param collection a name or an alias, or null for all collections and aliases
   */
  public static Outcome restore(
      ObjectStore from, Path directory, @Nullable Instant at, @Nullable String collection) {
    try (ObjectStore store = new PatientStore(from)) {
      BackupState state = read(store, at);
      if (collection != null) {
        state = only(collection, state, store);
      } else {
        state.requireWhole();
      }
      try (DataDirectory data = new DataDirectory(directory)) {
        Mirror mirror = new Mirror(data, store, null);
        if (collection == null) {
          Tie.beginCopy(data, state, store);
          mirror.show(state);
          mirror.addLogs(state);
          Files.delete(data.backupTie());
          DurableFiles.syncDirectory(directory);
        } else {
          Backup.requireNoCopy(data);
          mirror.add(collection, Objects.requireNonNull(state.collections().get(collection)));
        }
      }
      return outcome(state, List.of());
    } catch (IOException | RuntimeException e) {
      throw explain("restore from", from, e);
    }
  }

  /** Reads every byte of the latest state, and verifies it. */
  public static Outcome check(ObjectStore from) {
    try (ObjectStore store = new PatientStore(from)) {
      BackupState state = read(store, null);
      state.requireWhole();
      Blobs blobs = new Blobs(store);
      List<String> damage = new ArrayList<>();
      for (Map.Entry<String, Saved> named : state.collections().entrySet()) {
        for (IndexFile file : named.getValue().commit().files()) {
          verify(named.getKey(), () -> blobs.download(file, _ -> {}), damage);
        }
        for (Piece piece : named.getValue().log()) {
          verify(named.getKey(), () -> blobs.download(List.of(piece), _ -> {}), damage);
        }
      }
      return outcome(state, damage);
    } catch (IOException | RuntimeException e) {
      throw explain("check", from, e);
    }
  }

  private static void verify(String collection, IORunnable download, List<String> damage)
      throws IOException {
    try {
      download.run();
    } catch (CorruptIndexException e) {
      damage.add(collection + ": " + e.getMessage());
    }
  }

  private static BackupState read(ObjectStore store, @Nullable Instant at) throws IOException {
    Journal journal = new Journal(store);
    BackupState state = at == null ? journal.latest() : journal.at(at.toEpochMilli());
    if (state.number() == 0) {
      throw new StoreException.NotFound(
          "there is no backup at " + store + (at == null ? "" : " that goes back to " + at));
    }
    return state;
  }

  private static BackupState only(String name, BackupState state, ObjectStore store) {
    Saved saved = state.collections().get(state.aliases().getOrDefault(name, name));
    if (saved == null) {
      throw new StoreException.NotFound(
          "%s has no collection %s as of %s"
              .formatted(store, name, Instant.ofEpochMilli(state.stamp().time())));
    }
    return new BackupState(state.stamp(), Map.of(name, saved), Map.of());
  }

  private static Outcome outcome(BackupState state, List<String> damage) {
    long bytes =
        state.collections().values().stream()
            .mapToLong(saved -> saved.commit().bytes() + saved.logBytesSince(0))
            .sum();
    return new Outcome(
        Instant.ofEpochMilli(state.stamp().time()), state.collections().size(), bytes, damage);
  }

  static StoreException explain(String verb, ObjectStore store, Exception failure) {
    String action = verb + " the backup at " + store;
    return failure instanceof CorruptIndexException
        ? new StoreException.Damaged(
            "could not %s: %s; winnow restore --at may find an earlier state intact"
                .formatted(action, failure.getMessage()),
            failure)
        : StoreFailures.explain(action, failure, false);
  }
}
