package dev.winnow.indexing.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.backup.BackupState.Commit;
import dev.winnow.indexing.backup.BackupState.Fingerprint;
import dev.winnow.indexing.backup.BackupState.IndexFile;
import dev.winnow.indexing.backup.BackupState.Piece;
import dev.winnow.indexing.backup.BackupState.Saved;
import dev.winnow.indexing.backup.BackupState.Update;
import dev.winnow.indexing.merge.WinnowMergePolicy;
import dev.winnow.indexing.store.DirectReads;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.LogTail;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.VersionedFile;
import dev.winnow.indexing.write.DurableIndex;
import dev.winnow.indexing.write.IndexHandle;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * How far one collection has got into the backup. Its log and its commits travel apart, so a large
 * merge delays no write. Two rules keep what is published whole:
 *
 * <ul>
 *   <li>Pieces of the log are published only on top of a commit that they continue. After a start
 *       or a gap they wait in the store, until such a commit is there too.
 *   <li>A commit may hold changes from the log that follows it, and a replay that stopped short of
 *       them would undo some. So it is published with all that was logged when its upload ended.
 * </ul>
 *
 * <p>Only the primary's shipping thread calls it, and an uploader runs {@link #uploadLastCommit}.
 */
final class Shipment {
  /** A failure here is the local disk's, and each try may send a large file. */
  private static final long RETRY_NANOS = Duration.ofMinutes(1).toNanos();

  /**
   * A smaller first load is not worth holding back, and less within {@link #RECENT} is a trickle.
   */
  private static final long MIN_LOAD_BYTES = 16 << 20;

  /** Long enough for a load's last flush, and the pause before its merge begins. */
  private static final Duration RECENT = Duration.ofMinutes(2);

  /** Bounds what a takeover has to replay while commits are held back. */
  private static final long MAX_LOG_BYTES = 8L << 30;

  /** Each piece costs a takeover a request, and is listed in every state that is stored whole. */
  private static final int MAX_LOG_PIECES = 4096;

  private final IndexHandle handle;
  private final LogTail tail;
  private final Ownership ownership;
  private final Troubles troubles;

  /** The files that the next commit need not send. A running upload has it to itself. */
  private final Map<Fingerprint, IndexFile> sent = new HashMap<>();

  private final List<Piece> unpublished = new ArrayList<>();
  private @Nullable CompletableFuture<Commit> upload;
  private @Nullable Commit uploaded;

  /** The first blob that an upload may have made since a commit was last published. */
  private @Nullable String firstFileBlob;

  private long commitsUploaded = -1;
  private long lastHeld = -1;
  private long notBefore = System.nanoTime();

  /** The generation of the log that the published commit needs; 0 until there is one. */
  private long publishedGeneration;

  private @Nullable Manifest publishedManifest;

  Shipment(IndexHandle handle, Ownership ownership, Troubles troubles) {
    this.handle = handle;
    this.tail = handle.logTail();
    this.ownership = ownership;
    this.troubles = troubles;
  }

  /** Whether new log can be published. If not, it waits for the upload of a commit. */
  boolean logContinues() {
    return publishedGeneration >= tail.unsent().wholeFrom();
  }

  /** Starts to upload the last commit, if it is new. Runs {@code then} when that has ended. */
  void uploadIfDue(Blobs blobs, Executor uploaders, Runnable then) {
    long commits = handle.commits();
    if (upload != null || commits == commitsUploaded || System.nanoTime() - notBefore < 0) {
      return;
    }
    Saved saved = ownership.state().collections().get(handle.name());
    if (saved != null && logContinues() && holdsBack(commits, saved)) {
      return;
    }
    commitsUploaded = commits;
    if (firstFileBlob == null) {
      firstFileBlob = ownership.nextBlob();
      // Retention may delete any file that the last state lacks.
      sent.clear();
      if (saved != null) {
        saved.commit().files().forEach(file -> sent.put(file.is(), file));
      }
    }
    upload =
        CompletableFuture.supplyAsync(() -> Uncheck.get(() -> uploadLastCommit(blobs)), uploaders);
    var _ = upload.whenComplete((_, _) -> then.run());
  }

  /**
   * Whether the last commit should stay unsent for now. The segments of a first load are about to
   * be merged away, and the backup has the same records as log. So a load sends its log and its
   * last commit, and not its flushes and every merge as well.
   *
   * @param commit its number among the handle's commits
   * @param saved what the backup has, which must include all of the log so far
   */
  private boolean holdsBack(long commit, Saved saved) {
    DurableIndex index = handle.ifOpen();
    if (index == null) {
      return false;
    } else if (isFirstLoad(index, saved)) {
      lastHeld = commit;
      return true;
    }
    return commit == lastHeld && index.needsCommit(); // The next one has the last merge's result.
  }

  /** Followers show only commits, so a collection that anyone searches sends them all. */
  private boolean isFirstLoad(DurableIndex index, Saved saved) {
    long log = saved.logBytesSince(0);
    long recent = saved.logBytesSince(System.currentTimeMillis() - RECENT.toMillis());
    return !handle.isSearched()
        && log >= Math.max(MIN_LOAD_BYTES, saved.commit().bytes())
        && log <= MAX_LOG_BYTES
        && saved.log().size() <= MAX_LOG_PIECES
        && (recent >= MIN_LOAD_BYTES || index.mergesRunning() > 0)
        && awaitsGraph();
  }

  private boolean awaitsGraph() {
    try (Directory directory = IndexCommits.mapped(handle.files().index())) {
      return WinnowMergePolicy.awaitingGraph(SegmentInfos.readLatestCommit(directory)) > 0;
    } catch (NoSuchFileException e) {
      return true; // A later commit has deleted it, and the next round looks at that one.
    } catch (IOException | RuntimeException e) {
      return false; // The upload reads the same commit, and reports the failure.
    }
  }

  /**
   * Sends the files that {@link #sent} lacks. It takes no lock: it holds them open, so merges and
   * commits may delete them from the directory meanwhile.
   */
  private Commit uploadLastCommit(Blobs blobs) throws IOException {
    Path index = handle.files().index();
    ByteBuffer buffer = DirectReads.buffer();
    while (true) {
      SegmentInfos commit = IndexCommits.readLast(index);
      List<Fingerprint> files = new ArrayList<>();
      Map<Fingerprint, FileChannel> unsent = new LinkedHashMap<>();
      try {
        try {
          for (String name : new TreeSet<>(commit.files(true))) {
            Fingerprint file = Fingerprint.of(index.resolve(name));
            files.add(file);
            if (!sent.containsKey(file)) {
              unsent.put(file, DirectReads.open(index.resolve(name), buffer));
            }
          }
        } catch (NoSuchFileException e) {
          if (IndexCommits.readLast(index).getGeneration() == commit.getGeneration()) {
            throw e;
          }
          continue; // A later commit has deleted it.
        }
        handle.requireInService(); // Or the files may be those of a successor with its name.
        send(unsent, blobs, buffer);
      } finally {
        IOUtils.closeWhileHandlingException(unsent.values());
      }
      return new Commit(
          IndexCommits.logGeneration(commit),
          files.stream().map(file -> Objects.requireNonNull(sent.get(file))).toList());
    }
  }

  private void send(Map<Fingerprint, FileChannel> unsent, Blobs blobs, ByteBuffer buffer)
      throws IOException {
    for (Map.Entry<Fingerprint, FileChannel> next : unsent.entrySet()) {
      handle.requireInService();
      IndexFile file = new IndexFile(next.getKey(), ownership.newBlob());
      try (FileChannel channel = next.getValue()) {
        blobs.upload(file, channel, buffer);
      }
      sent.put(file.is(), file);
    }
  }

  /** What one round has taken from the collection. */
  record Load(LogTail.Unsent log, List<Piece> pieces, Manifest manifest) {}

  /** Packs the log's new bytes. Returns null if they cannot be read now. */
  @Nullable Load pack(Blobs.Packer packer) {
    collectUpload(); // Before the look at the log, by the second rule.
    LogTail.Unsent log = tail.unsent();
    List<Piece> pieces = new ArrayList<>();
    try {
      for (LogTail.Span span : log.spans()) {
        pieces.addAll(packer.add(span));
      }
      troubles.ended(tail);
      return new Load(log, pieces, handle.manifest());
    } catch (ClosedChannelException e) {
      return null; // The collection was dropped, or the tail has let this generation go.
    } catch (IOException e) {
      troubles.failed(tail, "read the log of collection " + handle.name(), e);
      return null;
    }
  }

  private void collectUpload() {
    if (upload != null && upload.isDone()) {
      if (upload.isCompletedExceptionally()) {
        troubles.failed(this, "back up collection " + handle.name(), upload.exceptionNow());
        commitsUploaded = -1;
        notBefore = System.nanoTime() + RETRY_NANOS;
      } else {
        uploaded = upload.resultNow();
        troubles.ended(this);
      }
      upload = null;
    }
  }

  /**
   * Takes a load whose pieces are in the store. If it returns true, the backup has all of the load
   * once the updates are written, which the caller must then do.
   */
  boolean publish(Load load, Map<String, Update> updates) {
    tail.sent(load.log());
    unpublished.addAll(load.pieces());
    long first = load.log().wholeFrom();
    unpublished.removeIf(piece -> piece.generation() < first);
    Commit commit = uploaded != null && uploaded.generation() >= first ? uploaded : null;
    if (commit == null && publishedGeneration < first) {
      return false;
    }
    String settings =
        load.manifest().equals(publishedManifest)
            ? null
            : new String(VersionedFile.encode(load.manifest().toJson()), UTF_8);
    if (commit != null || settings != null || !unpublished.isEmpty()) {
      Update update =
          new Update(publishedGeneration == 0, settings, commit, List.copyOf(unpublished));
      Saved old = ownership.state().collections().get(handle.name());
      if (!update.applyTo(old).equals(old)) {
        updates.put(handle.name(), update);
      }
    }
    if (commit != null) {
      publishedGeneration = commit.generation();
      uploaded = null;
      firstFileBlob = upload == null ? null : firstFileBlob;
    }
    publishedManifest = load.manifest();
    unpublished.clear();
    return true;
  }

  /** The first of the blobs, if any, that are in no state yet but may be in a later one. */
  Stream<String> unsettledBlobs() {
    return Stream.concat(
        Stream.ofNullable(firstFileBlob), unpublished.stream().limit(1).map(Piece::blob));
  }

  /** Leaves the collection to a new shipment, which needs the pieces of the log again. */
  void abandon() {
    tail.loseSent();
    forgetTroubles();
  }

  void end() {
    tail.close();
    forgetTroubles();
  }

  private void forgetTroubles() {
    troubles.forget(this);
    troubles.forget(tail);
  }
}
