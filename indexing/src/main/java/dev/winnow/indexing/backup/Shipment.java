package dev.winnow.indexing.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.backup.BackupState.Commit;
import dev.winnow.indexing.backup.BackupState.Fingerprint;
import dev.winnow.indexing.backup.BackupState.IndexFile;
import dev.winnow.indexing.backup.BackupState.Piece;
import dev.winnow.indexing.backup.BackupState.Saved;
import dev.winnow.indexing.backup.BackupState.Update;
import dev.winnow.indexing.store.LogTail;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.VersionedFile;
import dev.winnow.indexing.write.IndexHandle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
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
 * <p>Only the primary's shipping thread calls it.
 */
final class Shipment {
  /** A failure here is the local disk's, and each try may send a large file. */
  private static final long RETRY_NANOS = Duration.ofMinutes(1).toNanos();

  private final IndexHandle handle;
  private final LogTail tail;
  private final Ownership ownership;
  private final Troubles troubles;
  private final FirstLoad firstLoad;

  /** The files that the next commit need not send. A running upload has it to itself. */
  private final Map<Fingerprint, IndexFile> sent = new HashMap<>();

  private final List<Piece> unpublished = new ArrayList<>();
  private @Nullable CompletableFuture<Commit> upload;
  private @Nullable Commit uploaded;

  /** The first blob that an upload may have made since a commit was last published. */
  private @Nullable String firstFileBlob;

  private long commitsUploaded = -1;
  private long notBefore = System.nanoTime();

  /** The generation of the log that the published commit needs; 0 until there is one. */
  private long publishedGeneration;

  private @Nullable Manifest publishedManifest;

  Shipment(IndexHandle handle, Ownership ownership, Troubles troubles) {
    this.handle = handle;
    this.tail = handle.logTail();
    this.ownership = ownership;
    this.troubles = troubles;
    this.firstLoad = new FirstLoad(handle);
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
    if (saved != null && logContinues() && firstLoad.holdsBack(commits, saved)) {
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
        CompletableFuture.supplyAsync(
            () -> {
              try {
                return CommitUpload.run(handle, sent, blobs, ownership::newBlob);
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            },
            uploaders);
    var _ = upload.whenComplete((_, _) -> then.run());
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
