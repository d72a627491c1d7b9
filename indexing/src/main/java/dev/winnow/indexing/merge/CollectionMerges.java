package dev.winnow.indexing.merge;

import dev.winnow.indexing.merge.MergeRoom.Need;
import dev.winnow.indexing.merge.MergeRoom.Purpose;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.StoreFailures;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.MergePolicy.MergeAbortedException;
import org.jspecify.annotations.Nullable;

/** The merges of one index writer, as the write path sees them. Thread-safe. */
public final class CollectionMerges {
  /** About what a merge spends on one record. */
  private static final long NANOS_PER_RECORD = 100_000;

  /** What a write costs merges at the least, in records, since it may leave a segment behind. */
  private static final int MIN_RECORDS = 16;

  private static final long POLL_NANOS = Duration.ofMillis(50).toNanos();

  private final String name;
  private final MergeRoom room;
  private final PlannedMerges policy;
  private final BackgroundMerges scheduler;
  private final Object compaction = new Object();

  /**
   * Serves the writer whose configuration is given to {@link #configure}.
   *
   * @param afterEach told of each merge whose result is in the index
   */
  public CollectionMerges(
      String name,
      CollectionSpec settings,
      MergeResources resources,
      Supplier<Activity.State> activity,
      Runnable afterEach) {
    this.name = name;
    room = resources.room;
    policy =
        new PlannedMerges(
            resources, activity, vectors -> GraphsInMerges.buildBytes(settings, vectors));
    scheduler = new BackgroundMerges(name, resources, afterEach);
  }

  public IndexWriterConfig configure(IndexWriterConfig config) {
    return config
        .setMergePolicy(policy)
        .setMergeScheduler(scheduler)
        .setMaxFullFlushMergeWaitMillis(0)
        // Opening a segment loads its codes, graph and ids. Having a warmer at all makes the merge
        // thread do that, where otherwise the next refresh would.
        .setMergedSegmentWarmer(_ -> {});
  }

  /**
   * Holds a write back for longer the further merges are behind. The delay grows without bound as
   * the backlog nears its limit, so a load slows to the pace of the merges, and seldom has to stop
   * for the whole of a long one.
   *
   * @throws StoreException.Busy if the backlog stays at its limit for longer than the patience
   */
  public void pace(int records, Duration patience) {
    long start = System.nanoTime();
    for (double backlog; (backlog = policy.backlog()) > 0; ) {
      long waited = System.nanoTime() - start;
      double delay =
          backlog >= 1
              ? Double.POSITIVE_INFINITY
              : Math.max(records, MIN_RECORDS) * NANOS_PER_RECORD * backlog / (1 - backlog);
      if (waited >= delay) {
        return;
      }
      if (waited > patience.toNanos()) {
        throw new StoreException.Busy(
            "writes arrive faster than they can be merged; retry shortly");
      }
      LockSupport.parkNanos(Math.min(POLL_NANOS, (long) (delay - waited)));
    }
  }

  /**
   * Merges to one segment without deleted records, and waits for that, and before it for room that
   * other merges hold.
   *
   * @throws StoreException if there is no room; the writer is unharmed
   */
  public void compact(IndexWriter writer, Duration patience) throws IOException {
    long start = System.nanoTime();
    synchronized (compaction) {
      for (Need lacking; (lacking = tryCompact(writer)) != null; ) {
        requirePossible(lacking);
        if (System.nanoTime() - start > patience.toNanos()) {
          throw new StoreException.Busy(
              "other merges hold the disk or memory that compacting %s needs; retry later"
                  .formatted(name));
        }
        LockSupport.parkNanos(10 * POLL_NANOS);
      }
    }
  }

  private @Nullable Need tryCompact(IndexWriter writer) throws IOException {
    Need lacking;
    policy.beginCompaction();
    try {
      writer.forceMerge(1);
    } catch (IOException e) {
      if (StoreFailures.cause(e, PlannedMerge.OutOfDisk.class) != null) {
        throw new StoreException.DiskFull(
            "the disk filled up while %s was being compacted; make room and retry".formatted(name),
            e);
      }
      // Any other abort comes from closing the writer, or from deleting every record. The latter
      // also removes the deleted records that the merge was to drop, so its work is done.
      if (!writer.isOpen() || StoreFailures.cause(e, MergeAbortedException.class) == null) {
        throw e;
      }
    } finally {
      lacking = policy.endCompaction();
    }
    return lacking;
  }

  private void requirePossible(Need need) {
    MergeRoom.Supply supply = room.whole(Purpose.COMPACTION);
    if (need.diskBytes() > supply.diskBytes()) {
      throw new StoreException.DiskFull(
          "compacting %s needs about %d free bytes and the disk has %d; make room and retry"
              .formatted(name, need.diskBytes(), supply.diskBytes()),
          null);
    }
    if (need.memoryBytes() > supply.memoryBytes()) {
      throw new StoreException.Conflict(
          "compacting %s needs about %d bytes of memory, and the budget for codes and graphs leaves %d; give the server more memory, or raise -Dwinnow.residentBytes"
              .formatted(name, need.memoryBytes(), supply.memoryBytes()));
    }
    if (need.heapBytes() > supply.heapBytes()) {
      throw new StoreException.Conflict(
          "compacting %s needs about %d bytes of heap, and merges may take %d; raise -Xmx"
              .formatted(name, need.heapBytes(), supply.heapBytes()));
    }
  }

  /** The merges that are running or queued. */
  public int underWay() {
    return policy.underWay().size();
  }

  /** Whether it is worth asking again in a while, even if the collection does not change. */
  public boolean isWaitingForRoom() {
    return policy.isWaitingForRoom();
  }

  /** Gives back all room, after the writer has closed. */
  public void close() {
    policy.releaseAll();
  }
}
