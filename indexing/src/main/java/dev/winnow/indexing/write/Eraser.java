package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.BackgroundLoop;
import dev.winnow.indexing.merge.Erasure;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.WriteAheadLog;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings about the merges that an {@link Erasure} calls for, in collections that nobody writes to
 * or that are closed. It takes one collection at a time, and keeps it open until they are done.
 */
public final class Eraser implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Eraser.class);
  private static final Duration POLL = Duration.ofMillis(200);

  private final Supplier<List<IndexHandle>> collections;
  private final BackgroundLoop loop = new BackgroundLoop();

  public Eraser(Supplier<List<IndexHandle>> collections) {
    this.collections = collections;
  }

  /** Starts the background thread, unless there is no time limit. */
  public void start(@Nullable Duration eraseWithin) {
    if (eraseWithin != null) {
      loop.start("winnow-erase", () -> run(new Erasure(eraseWithin)));
    }
  }

  private void run(Erasure erasure) {
    while (true) {
      for (IndexHandle collection : collections.get()) {
        try {
          erase(collection, erasure.cutoffMillis());
        } catch (IOException | RuntimeException e) {
          loop.sleep(0); // Ends the loop if closing was the cause.
          if (!(e instanceof StoreException.NotFound)) {
            LOG.warn("Could not erase deleted records of {}: {}", collection.name, e.toString());
          }
        }
      }
      loop.sleep(erasure.step().toNanos());
    }
  }

  private void erase(IndexHandle collection, long cutoffMillis) throws IOException {
    collection.requireInService();
    SegmentInfos commit = IndexCommits.readLast(collection.files.index());
    if (holdsDeletions(commit, cutoffMillis)
        || (collection.ifOpen() == null && hasLeftovers(collection.files, commit))) {
      collection.run(index -> awaitMerges(collection.name, index, cutoffMillis));
    }
  }

  private static boolean holdsDeletions(SegmentInfos commit, long cutoffMillis) {
    for (SegmentCommitInfo segment : commit) {
      if (Erasure.deletionsSince(segment, segment.getDelCount()) <= cutoffMillis) {
        return true;
      }
    }
    return false;
  }

  /** A crash or a long export can leave files that a commit has replaced. Opening deletes them. */
  private static boolean hasLeftovers(CollectionFiles files, SegmentInfos commit)
      throws IOException {
    Collection<String> needed = commit.files(false);
    return !WriteAheadLog.isEmpty(files.log(), IndexCommits.logGeneration(commit))
        || DurableFiles.list(files.index()).stream()
            .map(file -> file.getFileName().toString())
            .anyMatch(name -> name.startsWith("_") && !needed.contains(name));
  }

  /** The refresh and the commit that follow any merge then delete the old files. */
  private void awaitMerges(String name, DurableIndex index, long cutoffMillis) throws IOException {
    while (true) {
      IndexSession session = index.session();
      session.startMerges();
      if (session.merges.deletionsSince() > cutoffMillis) {
        return;
      } else if (session.merges.isBlocked()) {
        LOG.warn("Deleted records of {} stay on disk, since a merge lacks disk or memory", name);
        return;
      }
      loop.sleep(POLL.toNanos());
    }
  }

  @Override
  public void close() {
    loop.close();
  }
}
