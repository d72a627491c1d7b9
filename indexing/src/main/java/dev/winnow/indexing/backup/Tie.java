package dev.winnow.indexing.backup;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.VersionedFile;
import java.io.IOException;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;

/**
 * What a data directory is to a backup, as its {@code backup.json} says.
 *
 * @param owner empty in a copy, which holds nothing that the backup lacks and may be overwritten
 * @param step in an owner's directory, the last step that it may have written, so that an older
 *     image of its disk is told from it; in a copy the last that it has shown, or 0
 * @param time that of the step
 */
record Tie(String backup, String owner, long step, long time) {
  static Tie owning(BackupState.Stamp stamp) {
    return new Tie(stamp.backup(), stamp.owner(), stamp.number(), stamp.time());
  }

  static Tie copying(BackupState.Stamp stamp) {
    return new Tie(stamp.backup(), "", stamp.number(), stamp.time());
  }

  /** Marks an empty directory as a copy, or makes sure that it is one of this backup. */
  static void beginCopy(DataDirectory data, BackupState state, ObjectStore store)
      throws IOException {
    Tie tie = read(data);
    if (state.number() == 0) {
      throw new StoreException.NotFound("there is no backup at " + store);
    } else if (tie == null && data.names().isEmpty()) {
      new Tie(state.stamp().backup(), "", 0, 0).write(data);
    } else if (tie == null || !tie.isCopy() || !tie.backup.equals(state.stamp().backup())) {
      throw new StoreException.Conflict(
          "the data directory holds collections that are no copy of %s; choose an empty one"
              .formatted(store));
    }
  }

  boolean isCopy() {
    return owner.isEmpty();
  }

  static @Nullable Tie read(DataDirectory data) throws IOException {
    if (Files.notExists(data.backupTie())) {
      return null;
    }
    return StoredJson.MAPPER.treeToValue(
        VersionedFile.read(data.backupTie()).without("format"), Tie.class);
  }

  void write(DataDirectory data) throws IOException {
    VersionedFile.write(data.backupTie(), StoredJson.MAPPER.valueToTree(this));
  }
}
