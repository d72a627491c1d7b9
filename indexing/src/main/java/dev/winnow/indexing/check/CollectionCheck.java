package dev.winnow.indexing.check;

import dev.winnow.indexing.merge.BackgroundLoop;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DirectReads;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.SpareCopies;
import dev.winnow.indexing.store.VersionedFile;
import dev.winnow.indexing.store.WriteAheadLog;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.IndexFormatTooNewException;
import org.apache.lucene.index.IndexFormatTooOldException;
import org.apache.lucene.index.IndexNotFoundException;
import org.apache.lucene.index.SegmentInfos;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Verifies the stored files of collections. It changes nothing and takes no lock, so a collection
 * may be open, closed or impossible to open. Commits go on meanwhile and delete files, so a bad
 * file counts only if the collection still needs it afterwards. For one thread.
 */
public final class CollectionCheck {
  private static final Logger LOG = LoggerFactory.getLogger(CollectionCheck.class);
  private static final int READS_BETWEEN_EXISTENCE_CHECKS = 256;

  private final Runnable beforeRead;
  private final ByteBuffer buffer;

  /**
   * Runs {@code beforeRead} before each read of an index file. It may wait, or throw to end the
   * check.
   */
  public CollectionCheck(Runnable beforeRead) {
    this(beforeRead, DirectReads.buffer());
  }

  CollectionCheck(Runnable beforeRead, ByteBuffer buffer) {
    this.beforeRead = beforeRead;
    this.buffer = buffer;
  }

  /**
   * Reads collections' files slowly, so that damage is found before a user needs those bytes and
   * while a snapshot without it still exists. It opens no collection.
   *
   * @param bytesPerSecond the limit, against which a small file counts as one full read
   */
  public static void scrub(
      List<KnownDamage> collections, long bytesPerSecond, BackgroundLoop loop) {
    long nanosBetweenReads = TimeUnit.SECONDS.toNanos(DirectReads.READ_BYTES) / bytesPerSecond;
    CollectionCheck check = new CollectionCheck(() -> loop.sleep(nanosBetweenReads));
    List<KnownDamage> order = new ArrayList<>(collections);
    // No progress is stored. In a fixed order, frequent restarts would never reach the last ones.
    Collections.shuffle(order);
    for (KnownDamage damage : order) {
      try {
        check.committed(damage.files, damage::add);
      } catch (IOException | RuntimeException e) {
        loop.sleep(0); // Ends the loop if closing was the cause.
        if (Files.exists(damage.files.root())) {
          LOG.warn("Could not scrub collection {}", damage.collection, e);
        }
      }
    }
  }

  /** Verifies the settings, the last commit and the log. */
  public CheckOutcome all(CollectionFiles files) throws IOException {
    CheckOutcome committed = committed(files, _ -> {});
    List<Finding> found = new ArrayList<>(committed.damaged());
    CheckOutcome log = log(files);
    if (!log.damaged().isEmpty()) {
      // The log may be in use, so only what a second look also finds is damage.
      log(files).damaged().stream().filter(log.damaged()::contains).forEach(found::add);
    }
    return CheckOutcome.found(committed.files() + log.files(), found);
  }

  /** Verifies the settings and the last commit, and also reports each finding as it is made. */
  private CheckOutcome committed(CollectionFiles files, Consumer<Finding> report)
      throws IOException {
    List<Finding> found = new ArrayList<>();
    Consumer<Finding> keep = report.andThen(found::add);
    checkManifest(files, keep);
    List<String> names = new ArrayList<>(neededFiles(files));
    // In a fixed order, a scrub that restarts often would never reach the last files.
    Collections.shuffle(names);
    for (String name : names) {
      String fault = verify(files.index().resolve(name));
      if (fault != null && neededFiles(files).contains(name)) {
        keep.accept(new Finding(Finding.INDEX + name, fault));
      }
    }
    found.sort(Comparator.comparing(Finding::file));
    return CheckOutcome.found(1 + names.size(), found);
  }

  private static void checkManifest(CollectionFiles files, Consumer<Finding> report)
      throws IOException {
    try {
      VersionedFile.read(files.manifest());
    } catch (CorruptIndexException e) {
      report.accept(new Finding(Finding.MANIFEST, e.getOriginalMessage()));
    } catch (NoSuchFileException e) {
      report.accept(new Finding(Finding.MANIFEST, Finding.MISSING));
    } catch (IndexFormatTooNewException e) {
      // That is no damage, and opening the collection reports it.
    }
  }

  /** The files of the last commit or, if that cannot be read, those that may be the reason. */
  private static Collection<String> neededFiles(CollectionFiles files) throws IOException {
    SegmentInfos commit = lastCommit(files);
    if (commit != null) {
      return commit.files(true);
    }
    return Files.notExists(files.index())
        ? List.of()
        : DurableFiles.list(files.index()).stream()
            .map(path -> path.getFileName().toString())
            .filter(name -> name.startsWith(IndexFileNames.SEGMENTS) || name.endsWith(".si"))
            .toList();
  }

  /** Stops at the first fault, since a repair rewrites the whole log in any case. */
  private static CheckOutcome log(CollectionFiles files) throws IOException {
    SegmentInfos commit = lastCommit(files);
    try {
      int verified =
          commit == null
              ? 0
              : WriteAheadLog.verify(files.log(), IndexCommits.logGeneration(commit)).size();
      return CheckOutcome.found(verified, List.of());
    } catch (CorruptIndexException e) {
      return CheckOutcome.found(1, List.of(Finding.from(e)));
    } catch (NoSuchFileException e) {
      return CheckOutcome.found(
          1, List.of(new Finding(Finding.LOG, "it is missing: " + e.getFile())));
    } catch (IndexFormatTooNewException e) {
      return CheckOutcome.found(0, List.of()); // Opening the collection reports that.
    }
  }

  /** The last commit, from its spare copy if need be. Null if neither can be read. */
  private static @Nullable SegmentInfos lastCommit(CollectionFiles files) throws IOException {
    SegmentInfos commit = commitIn(files.index());
    return commit != null
        ? commit
        : SpareCopies.areCurrent(files) ? commitIn(files.spares()) : null;
  }

  private static @Nullable SegmentInfos commitIn(Path directory) throws IOException {
    try {
      return IndexCommits.readLast(directory);
    } catch (CorruptIndexException
        | NoSuchFileException
        | EOFException
        | IndexNotFoundException
        | IndexFormatTooOldException
        | IndexFormatTooNewException
        | StoreException.NewerFormat e) {
      return null;
    }
  }

  /** What is wrong with the file, or null. Throws if the file is there and cannot be opened. */
  @Nullable String verify(Path file) throws IOException {
    try (FileChannel channel = DirectReads.open(file, buffer)) {
      try {
        return verify(file, channel);
      } catch (IOException e) {
        return "the disk cannot read the file: " + e.getMessage();
      }
    } catch (NoSuchFileException e) {
      return Finding.MISSING;
    }
  }

  private @Nullable String verify(Path file, FileChannel channel) throws IOException {
    long size = channel.size();
    if (size < CodecUtil.footerLength()) {
      return "the file is cut short";
    }
    // A Lucene file ends with the CRC-32 of all that comes before, as a big-endian long.
    long covered = size - Long.BYTES;
    CRC32 crc = new CRC32();
    long stored = 0;
    for (long at = 0; at < size; at += buffer.capacity()) {
      beforeRead.run();
      // A file that a merge has replaced takes disk space for as long as it is open.
      if ((at / buffer.capacity() + 1) % READS_BETWEEN_EXISTENCE_CHECKS == 0
          && Files.notExists(file)) {
        return Finding.MISSING;
      }
      int length = (int) Math.min(buffer.capacity(), size - at);
      buffer.clear();
      while (buffer.position() < length) {
        if (channel.read(buffer, at + buffer.position()) < 0) {
          return "the file is cut short";
        }
      }
      int content = Math.clamp(covered - at, 0, length);
      for (int i = content; i < length; i++) {
        stored = (stored << Byte.SIZE) | Byte.toUnsignedLong(buffer.get(i));
      }
      crc.update(buffer.position(0).limit(content));
    }
    return stored == crc.getValue() ? null : "the file fails its checksum";
  }
}
