package dev.winnow.indexing.backup;

import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a backup holds after one {@link Step}. Each collection in it is whole: a commit, and a
 * log without gaps from there on.
 *
 * @param collections by name
 * @param aliases each with its collection
 */
record BackupState(Stamp stamp, Map<String, Saved> collections, Map<String, String> aliases) {
  static final BackupState EMPTY =
      new BackupState(new Stamp("", "", 0, 0, "", List.of()), Map.of(), Map.of());

  /**
   * A step's place and origin.
   *
   * @param backup tells this backup from every other
   * @param owner tells the data directory that wrote the step from every other
   * @param time in milliseconds since 1970; it never falls
   * @param settled a blob before this one that the state lacks is in no later state either
   * @param lacks the collections that were there before the backup, and have not arrived in it yet
   */
  record Stamp(
      String backup, String owner, long number, long time, String settled, List<String> lacks) {}

  /** A collection. Its settings are the text of its {@code collection.json}. */
  record Saved(String settings, Commit commit, List<Piece> log) {
    long logBytesSince(long time) {
      return log.stream().filter(piece -> piece.time >= time).mapToLong(Piece::length).sum();
    }
  }

  /** A Lucene commit, with the first generation of the log that it needs. */
  record Commit(long generation, List<IndexFile> files) {
    long bytes() {
      return files.stream().mapToLong(file -> file.is.length).sum();
    }
  }

  record IndexFile(Fingerprint is, String blob) {}

  /** Names recur, as after a drop, but the checksum covers the random id of a file's segment. */
  record Fingerprint(String name, long length, long checksum) {
    /** Reads only the checksum that every Lucene file ends with. */
    static Fingerprint of(Path file) throws IOException {
      try (FileChannel channel = FileChannel.open(file)) {
        ByteBuffer footer = ByteBuffer.allocate(Long.BYTES);
        channel.read(footer, Math.max(0, channel.size() - Long.BYTES));
        return new Fingerprint(file.getFileName().toString(), channel.size(), footer.getLong(0));
      }
    }
  }

  /** Bytes of a log file from {@code position}, which lie in a blob from {@code offset}. */
  record Piece(
      long generation,
      long position,
      int length,
      String blob,
      int offset,
      long checksum,
      long time) {}

  /** What changes from one state to the next. Null aliases stay as they are. */
  record Step(
      Stamp stamp,
      Map<String, Update> updates,
      List<String> dropped,
      @Nullable Map<String, String> aliases) {}

  /**
   * A change to one collection. What is null stays.
   *
   * @param anew whether nothing of the collection's earlier state stays
   */
  record Update(boolean anew, @Nullable String settings, @Nullable Commit commit, List<Piece> log) {
    Saved applyTo(@Nullable Saved old) {
      Saved base =
          anew
              ? new Saved(
                  Objects.requireNonNull(settings), Objects.requireNonNull(commit), List.of())
              : Objects.requireNonNull(old);
      Commit next = commit == null ? base.commit : commit;
      return new Saved(
          settings == null ? base.settings : settings,
          next,
          Stream.concat(base.log.stream(), log.stream())
              .filter(piece -> piece.generation >= next.generation)
              .toList());
    }
  }

  long number() {
    return stamp.number;
  }

  /** Refuses a first backup that is unfinished, which would pass for a server with less data. */
  void requireWhole() {
    if (!stamp.lacks.isEmpty()) {
      throw new StoreException.Conflict(
          "the first backup is unfinished and lacks %s; wait for it, or restore the others with -c"
              .formatted(String.join(", ", stamp.lacks)));
    }
  }

  BackupState after(Step step) {
    Map<String, Saved> next = new TreeMap<>(collections);
    step.dropped.forEach(next::remove);
    step.updates.forEach((name, update) -> next.put(name, update.applyTo(next.get(name))));
    return new BackupState(step.stamp, next, step.aliases == null ? aliases : step.aliases);
  }

  Set<String> blobs() {
    Set<String> blobs = new HashSet<>();
    for (Saved saved : collections.values()) {
      saved.commit.files.forEach(file -> blobs.add(file.blob));
      saved.log.forEach(piece -> blobs.add(piece.blob));
    }
    return blobs;
  }
}
