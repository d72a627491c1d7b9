package dev.winnow.indexing.merge;

import java.time.Duration;
import org.apache.lucene.index.SegmentCommitInfo;

/**
 * A limit on how long deleted and replaced records stay on disk.
 *
 * <p>No deletion is much older than the segment that it is in, and Lucene stores when each segment
 * was made. So it is enough to rewrite the segments that have deletions and are older than half the
 * limit. That needs no state, holds across restarts, and rewrites a record at most twice in each
 * such period. Of the other half, one {@link #step} each goes to committing the deletion, noticing
 * it, and committing the merge, which leaves over a quarter of the limit for merging.
 */
public record Erasure(Duration within) {
  private static final Duration LONGEST_STEP = Duration.ofMinutes(10);

  /** The longest time between commits, and between looks at a collection. */
  public Duration step() {
    Duration share = within.dividedBy(16);
    return share.compareTo(LONGEST_STEP) < 0 ? share : LONGEST_STEP;
  }

  /** A segment is due if its {@link #deletionsSince} is no later than this. */
  public long cutoffMillis() {
    return System.currentTimeMillis() - within.toMillis() / 2;
  }

  /** When the segment was made, or {@link Long#MAX_VALUE} if nothing in it is deleted. */
  public static long deletionsSince(SegmentCommitInfo segment, int deleted) {
    if (deleted == 0) {
      return Long.MAX_VALUE;
    }
    long made = Long.parseLong(segment.info.getDiagnostics().getOrDefault("timestamp", "0"));
    // A time in the future came from a wrong clock, so the segment may be of any age.
    return made > System.currentTimeMillis() ? 0 : made;
  }
}
