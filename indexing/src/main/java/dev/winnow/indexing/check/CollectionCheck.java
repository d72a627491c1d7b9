package dev.winnow.indexing.check;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.SpareCopies;
import dev.winnow.indexing.store.VersionedFile;
import dev.winnow.indexing.store.WriteAheadLog;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.IndexFormatTooNewException;
import org.apache.lucene.index.IndexFormatTooOldException;
import org.apache.lucene.index.IndexNotFoundException;
import org.apache.lucene.index.SegmentInfos;
import org.jspecify.annotations.Nullable;

/**
 * Verifies the stored files of collections. It changes nothing and takes no lock, so a collection
 * may be open, closed or impossible to open. Commits go on meanwhile and delete files, so a bad
 * file counts only if the collection still needs it afterwards. For one thread.
 */
public final class CollectionCheck {
  private final DirectChecksums checksums;

  /** Runs {@code beforeRead} before each read of an index file. It may throw to end the check. */
  public CollectionCheck(Runnable beforeRead) {
    checksums = new DirectChecksums(beforeRead);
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
  CheckOutcome committed(CollectionFiles files, Consumer<Finding> report) throws IOException {
    List<Finding> found = new ArrayList<>();
    Consumer<Finding> keep = report.andThen(found::add);
    checkManifest(files, keep);
    List<String> names = new ArrayList<>(neededFiles(files));
    // In a fixed order, a scrub that restarts often would never reach the last files.
    Collections.shuffle(names);
    for (String name : names) {
      String fault = checksums.verify(files.index().resolve(name));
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
}
