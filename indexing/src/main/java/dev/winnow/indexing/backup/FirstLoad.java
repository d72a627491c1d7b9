package dev.winnow.indexing.backup;

import dev.winnow.indexing.backup.BackupState.Saved;
import dev.winnow.indexing.merge.WinnowMergePolicy;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.write.DurableIndex;
import dev.winnow.indexing.write.IndexHandle;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.store.Directory;

/**
 * Keeps the commits of a first load out of the backup. Their segments are about to be merged away,
 * and the backup has the same records as log. So a load sends its log and its last commit, and not
 * its flushes and every merge as well. For one thread.
 */
final class FirstLoad {
  /** Less is not worth saving, and less within {@link #RECENT} is a trickle and no load. */
  private static final long MIN_BYTES = 16 << 20;

  /** Long enough for a load's last flush, and the pause before its merge begins. */
  private static final Duration RECENT = Duration.ofMinutes(2);

  /** Bounds what a takeover has to replay. */
  private static final long MAX_LOG_BYTES = 8L << 30;

  /** Each piece costs a takeover a request, and is listed in every state that is stored whole. */
  private static final int MAX_LOG_PIECES = 4096;

  private final IndexHandle handle;
  private long lastHeld = -1;

  FirstLoad(IndexHandle handle) {
    this.handle = handle;
  }

  /**
   * Whether the last commit should stay unsent for now.
   *
   * @param commit its number among the handle's commits
   * @param saved what the backup has, which must include all of the log so far
   */
  boolean holdsBack(long commit, Saved saved) {
    DurableIndex index = handle.ifOpen();
    if (index == null) {
      return false;
    } else if (isUnderWay(index, saved)) {
      lastHeld = commit;
      return true;
    }
    return commit == lastHeld && index.needsCommit(); // The next one has the last merge's result.
  }

  /** Followers show only commits, so a collection that anyone searches sends them all. */
  private boolean isUnderWay(DurableIndex index, Saved saved) {
    long log = saved.logBytesSince(0);
    long recent = saved.logBytesSince(System.currentTimeMillis() - RECENT.toMillis());
    return !handle.isSearched()
        && log >= Math.max(MIN_BYTES, saved.commit().bytes())
        && log <= MAX_LOG_BYTES
        && saved.log().size() <= MAX_LOG_PIECES
        && (recent >= MIN_BYTES || index.mergesRunning() > 0)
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
}
