package dev.winnow.indexing.check;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.SegmentSalvage;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.LogEntry;
import dev.winnow.indexing.store.LogSalvage;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.SpareCopies;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.store.WriteAheadLog;
import dev.winnow.indexing.write.CatalogResources;
import dev.winnow.indexing.write.CollectionWriter;
import dev.winnow.indexing.write.DurableIndex;
import dev.winnow.indexing.write.IndexHandle;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.NIOFSDirectory;
import org.apache.lucene.store.NoLockFactory;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.BytesRefHash;
import org.apache.lucene.util.IOConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Mends the files of a collection that is closed.
 *
 * <pre>
 * a small file that describes others ──► its spare copy takes its place
 * the log                            ──► rewritten with its intact entries
 * any other file of a segment        ──► the segment's intact records are indexed afresh
 * </pre>
 *
 * Each step sets the old files aside first and ends with one rename, so after a crash the
 * collection is no worse than before and the repair can be run again. For one use.
 */
public final class CollectionRepair {
  private static final Logger LOG = LoggerFactory.getLogger(CollectionRepair.class);
  private static final int BATCH_BYTES = 1 << 20;

  /** Rebuilt records pass through a log and flushed segments before they are merged into one. */
  private static final double DISK_PER_REBUILT_BYTE = 2.5;

  private final String collection;
  private final CollectionFiles files;
  private final CollectionFiles scratch;
  private final CatalogResources shared;
  private final Runnable checkCancelled;
  private final SetAside aside;
  private final List<Change.Upsert> batch = new ArrayList<>();
  private long batchBytes;

  /**
   * Prepares a repair.
   *
   * @param scratch an unused place on the same file system, which the caller deletes afterwards
   * @param checkCancelled may throw, to stop before the next change
   */
  public CollectionRepair(
      String collection,
      CollectionFiles files,
      CollectionFiles scratch,
      CatalogResources shared,
      Runnable checkCancelled) {
    this.collection = collection;
    this.files = files;
    this.scratch = scratch;
    this.shared = shared;
    this.checkCancelled = checkCancelled;
    aside = new SetAside(files);
  }

  /** The free disk that mending these findings takes. It reads no commit, which may be damaged. */
  public static long diskBytesNeeded(CollectionFiles files, List<Finding> findings)
      throws IOException {
    Set<String> segments = new HashSet<>();
    boolean log = false;
    for (Finding finding : findings) {
      Path file = files.root().resolve(finding.file());
      log |= finding.file().startsWith(Finding.LOG);
      if (finding.file().startsWith(Finding.INDEX) && SpareCopies.contentOf(files, file) == null) {
        segments.add(segmentOf(file));
      }
    }
    long rebuilt = bytes(files.index(), file -> segments.contains(segmentOf(file)));
    return (long) (DISK_PER_REBUILT_BYTE * rebuilt) + (log ? bytes(files.log(), _ -> true) : 0);
  }

  private static String segmentOf(Path file) {
    return IndexFileNames.parseSegmentName(file.getFileName().toString());
  }

  private static long bytes(Path directory, Predicate<Path> counted) throws IOException {
    List<Path> all = Files.exists(directory) ? DurableFiles.list(directory) : List.of();
    return all.stream().filter(counted).mapToLong(file -> file.toFile().length()).sum();
  }

  /** Mends what a check has found. Stops early if settings or commit have no intact copy. */
  public CheckOutcome run(CheckOutcome found) throws IOException {
    CheckOutcome outcome;
    try (aside) {
      boolean repaired = mend(found);
      outcome = aside.outcome(found.files(), found.damaged(), repaired);
    } catch (IOException | RuntimeException | Error e) {
      String done = aside.describeUnfinished();
      if (done == null) {
        throw e;
      }
      LOG.error("In collection {}, {}", collection, done);
      throw StoreFailures.explain("repair collection " + collection, e, shared.disk)
          .withSequel(done);
    }
    if (outcome.setAside() != null) {
      LOG.warn(
          "The repair of collection {} lost {} records{}; the damaged files are in {}",
          collection,
          outcome.lost(),
          outcome.lostUnknown() ? " and an unknown number of writes" : "",
          aside.directory());
    }
    return outcome;
  }

  private boolean mend(CheckOutcome found) throws IOException {
    Set<String> remaining = new TreeSet<>();
    for (Finding finding : found.damaged()) {
      if (!restoreSpare(files.root().resolve(finding.file()))) {
        remaining.add(finding.file());
      }
    }
    if (remaining.stream().anyMatch(CollectionRepair::isNeededToReadTheRest)) {
      return false;
    }
    // These throw for data of a newer version, before any of it is rewritten.
    Manifest manifest = files.readManifest();
    SegmentInfos commit = IndexCommits.readLast(files.index());
    long generation = IndexCommits.logGeneration(commit);

    if (remaining.stream().anyMatch(file -> file.startsWith(Finding.LOG))) {
      rewriteLog(generation);
    }
    List<SegmentCommitInfo> broken = new ArrayList<>();
    for (SegmentCommitInfo segment : commit) {
      if (segment.files().stream().anyMatch(name -> remaining.contains(Finding.INDEX + name))) {
        broken.add(segment);
      }
    }
    if (!broken.isEmpty()) {
      rebuild(manifest, commit, broken);
      swapIn(commit, broken);
    }
    return true;
  }

  private static boolean isNeededToReadTheRest(String file) {
    return file.equals(Finding.MANIFEST)
        || file.equals(Finding.INDEX)
        || file.startsWith(Finding.INDEX + IndexFileNames.SEGMENTS)
        || file.endsWith(".si");
  }

  private boolean restoreSpare(Path file) throws IOException {
    byte[] content = SpareCopies.contentOf(files, file);
    if (content != null) {
      aside.keep(file);
      DurableFiles.createDirectories(files.index());
      DurableFiles.replace(file, ByteBuffer.wrap(content));
    }
    return content != null;
  }

  private void rewriteLog(long generation) throws IOException {
    DurableFiles.createDirectories(aside.directory());
    DurableFiles.createDirectories(files.log());
    for (Path file : DurableFiles.list(files.log())) {
      aside.keep(file);
    }
    LogSalvage.rewrite(
        files.log(),
        generation,
        scratch.root().resolve("salvaged"),
        loss -> {
          aside.loseUnnamed(loss.writes(), loss.unknown());
          aside.markDropped();
          // At once, because the process may not live to the end of a long rebuild.
          LOG.warn("Dropping damaged writes from {}: {}", files.log(), loss);
        });
  }

  /** Leaves the broken segments' intact records committed in the scratch collection. */
  private void rebuild(Manifest manifest, SegmentInfos commit, List<SegmentCommitInfo> broken)
      throws IOException {
    for (SegmentCommitInfo segment : broken) {
      for (String name : segment.files()) {
        aside.keep(files.index().resolve(name));
      }
    }
    scratch.createEmpty(manifest);
    SegmentInfos empty = IndexCommits.readLast(scratch.index());
    empty.counter = commit.counter; // So that the new segment's name is one the collection lacks.
    replaceCommit(empty, scratch.index());

    // Through the usual write path, so that its memory limits hold.
    IndexHandle rebuilt = new IndexHandle(collection, scratch, shared, _ -> {});
    var replacement = new CollectionWriter(rebuilt, new RecordFetcher(shared.options.prefetcher()));
    try (Directory damaged = new SalvageDirectory(files.index(), aside.directory())) {
      for (SegmentCommitInfo segment : broken) {
        try (SegmentSalvage records = openIfPossible(damaged, segment)) {
          if (records == null) {
            aside.loseUnnamed(
                segment.info.maxDoc() - segment.getDelCount(), /* perhapsMore= */ false);
          } else {
            Predicate<BytesRef> current = stillCurrent(records, commit, broken);
            records.salvage(current, record -> add(record, replacement), aside::lose);
          }
        }
      }
      flush(replacement);
      rebuilt.run(DurableIndex::compact);
    } finally {
      rebuilt.end(() -> new StoreException.Closed("the repair has ended"), false);
    }
    aside.sync();
  }

  private static @Nullable SegmentSalvage openIfPossible(Directory from, SegmentCommitInfo segment)
      throws IOException {
    try {
      return new SegmentSalvage(from, segment);
    } catch (CorruptIndexException | EOFException e) {
      return null;
    }
  }

  /**
   * Tells which of a broken segment's records nothing has replaced. The log may hold a later
   * change. So may a sound segment, if an earlier release overwrote through a damaged index of ids.
   */
  private Predicate<BytesRef> stillCurrent(
      SegmentSalvage records, SegmentInfos commit, List<SegmentCommitInfo> broken)
      throws IOException {
    BytesRefHash ids = new BytesRefHash();
    records.forEachId(ids::add);
    BitSet replaced = new BitSet();
    IOConsumer<BytesRef> replace =
        id -> {
          int found = ids.find(id);
          if (found >= 0) {
            replaced.set(found);
          }
        };
    try (Directory index = unmapped(files.index())) {
      for (SegmentCommitInfo segment : commit) {
        if (!broken.contains(segment)) {
          try (SegmentSalvage sound = new SegmentSalvage(index, segment)) {
            sound.forEachId(replace);
          }
        }
      }
    }
    long generation = IndexCommits.logGeneration(commit);
    try (WriteAheadLog log = WriteAheadLog.open(files.log(), generation)) {
      log.replay(
          generation,
          entry -> {
            switch (entry) {
              case LogEntry.Put put -> replace.accept(new BytesRef(put.id()));
              case LogEntry.Remove remove -> replace.accept(new BytesRef(remove.id()));
              case LogEntry.Clear _ -> replaced.set(0, ids.size());
              case LogEntry.Begin _, LogEntry.End _ -> {}
            }
          });
    }
    return id -> !replaced.get(ids.find(id));
  }

  private void add(FetchedRecord record, CollectionWriter replacement) throws IOException {
    float[] vector = Objects.requireNonNull(record.vector());
    batch.add(
        new Change.Upsert(record.id(), vector, record.text(), record.metadata(), record.tokens()));
    batchBytes +=
        (long) Float.BYTES * vector.length
            + (record.tokens() == null ? 0 : record.tokens().bytes())
            + String.valueOf(record.text()).length()
            + String.valueOf(record.metadataJson()).length();
    if (batchBytes >= BATCH_BYTES) {
      flush(replacement);
    }
  }

  private void flush(CollectionWriter replacement) throws IOException {
    checkCancelled.run();
    for (WriteResult.Failure refused : replacement.write(batch).failures()) {
      aside.lose(refused.id());
    }
    batch.clear();
    batchBytes = 0;
  }

  /** Commits the scratch collection's segments in place of the broken ones. */
  private void swapIn(SegmentInfos commit, List<SegmentCommitInfo> broken) throws IOException {
    checkCancelled.run();
    SegmentInfos rebuilt = IndexCommits.readLast(scratch.index());
    for (String name : rebuilt.files(false)) {
      Files.move(
          scratch.index().resolve(name),
          files.index().resolve(name),
          StandardCopyOption.ATOMIC_MOVE);
    }
    DurableFiles.syncDirectory(files.index());
    broken.forEach(commit::remove);
    commit.addAll(rebuilt);
    commit.counter = rebuilt.counter;
    aside.markDropped();
    replaceCommit(commit, files.index()); // Opening the index deletes the files that this drops.
  }

  private static void replaceCommit(SegmentInfos commit, Path index) throws IOException {
    Path old = index.resolve(commit.getSegmentsFileName());
    // A crash during an earlier commit may have left the file that this one is about to create.
    Files.deleteIfExists(
        index.resolve(
            IndexFileNames.fileNameFromGeneration(
                IndexFileNames.PENDING_SEGMENTS, "", commit.getGeneration() + 1)));
    commit.changed();
    try (Directory directory = unmapped(index)) {
      commit.commit(directory);
    }
    DurableFiles.syncDirectory(index);
    Files.delete(old);
  }

  /** A bad sector is then an exception for one read, where a mapping would raise an error. */
  private static Directory unmapped(Path path) throws IOException {
    return new NIOFSDirectory(path, NoLockFactory.INSTANCE);
  }
}
