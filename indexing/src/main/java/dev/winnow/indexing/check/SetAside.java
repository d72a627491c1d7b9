package dev.winnow.indexing.check;

import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * What one repair takes out of a collection: the damaged files as they were found, and a list of
 * the lost records. They go to a new directory under {@code damaged/}, which only the operator
 * deletes. For one thread.
 */
final class SetAside implements Closeable {
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss.SSS'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  private final String name = "damaged/" + STAMP.format(Instant.now());
  private final Path directory;
  private final List<String> firstLostIds = new ArrayList<>();
  private @Nullable Writer lostIds;
  private long lost;
  private boolean lostUnknown;
  private long dropped;

  SetAside(CollectionFiles files) {
    directory = files.root().resolve(name);
  }

  Path directory() {
    return directory;
  }

  /**
   * Keeps a file that is about to be replaced or deleted. An empty one stands for a missing one.
   */
  void keep(Path file) throws IOException {
    DurableFiles.createDirectories(directory);
    Path kept = directory.resolve(file.getFileName());
    if (Files.exists(kept)) {
      return;
    }
    if (Files.notExists(file)) {
      Files.createFile(kept);
    } else {
      try {
        Files.createLink(kept, file);
      } catch (FileSystemException | UnsupportedOperationException e) {
        IOUtils.fsync(Files.copy(file, kept), false); // Not every file system has hard links.
      }
    }
    DurableFiles.syncDirectory(directory);
  }

  void lose(String id) throws IOException {
    if (lostIds == null) {
      lostIds = Files.newBufferedWriter(lostIdsFile());
    }
    lostIds.append(StoredJson.MAPPER.writeValueAsString(Map.of("id", id))).append('\n');
    if (firstLostIds.size() < CheckOutcome.MAX_LOST_IDS) {
      firstLostIds.add(id);
    }
    lost++;
  }

  /** Counts records or writes whose ids are lost with them. */
  void loseUnnamed(long count, boolean perhapsMore) {
    lost += count;
    lostUnknown |= perhapsMore;
  }

  /** Precedes a step after which the losses so far stand, even if the repair then fails. */
  void markDropped() {
    dropped = lost;
  }

  @Nullable String describeUnfinished() {
    if (dropped == 0 && !Files.exists(directory)) {
      return null;
    }
    String losses =
        dropped == 0 && !lostUnknown
            ? "has dropped nothing"
            : "has dropped acknowledged writes or records, which the next repair may not count again (lost: %d%s)"
                .formatted(dropped, lostUnknown ? " or more" : "");
    return "the repair stopped partway and %s; the damaged files are in %s".formatted(losses, name);
  }

  /** Makes the list of lost records durable, which must precede the commit that drops them. */
  void sync() throws IOException {
    if (lostIds != null) {
      lostIds.flush();
      IOUtils.fsync(lostIdsFile(), false);
      DurableFiles.syncDirectory(directory);
    }
  }

  private Path lostIdsFile() {
    return directory.resolve("lost.ndjson");
  }

  CheckOutcome outcome(int files, List<Finding> damaged, boolean repaired) {
    return new CheckOutcome(
        files,
        damaged,
        repaired,
        lost,
        lostUnknown,
        List.copyOf(firstLostIds),
        Files.exists(directory) ? name : null);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(lostIds);
  }
}
