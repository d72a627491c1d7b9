package dev.winnow.indexing.merge;

import dev.winnow.indexing.merge.MergeBudget.Need;
import dev.winnow.indexing.merge.MergeBudget.Purpose;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.StoreFailures;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.lucene.index.FilterMergePolicy;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.jspecify.annotations.Nullable;

/** The writer's merge policy for the length of one compaction. It adds one forced merge. */
final class Compaction extends FilterMergePolicy {
  private static final long RETRY_NANOS = Duration.ofMillis(500).toNanos();

  private final String collection;
  private final WinnowMergePolicy policy;
  private final MergeBudget budget;

  /** Set once no further merge is wanted. Lucene asks again after each merge that it saw begin. */
  private volatile boolean done;

  /** What the last attempt could not reserve. */
  private volatile @Nullable Need refused;

  Compaction(String collection, WinnowMergePolicy policy, MergeBudget budget) {
    super(policy);
    this.collection = collection;
    this.policy = policy;
    this.budget = budget;
  }

  void run(IndexWriter writer, Duration patience) throws IOException {
    long start = System.nanoTime();
    writer.getConfig().setMergePolicy(this);
    try {
      while (!done) {
        refused = null;
        writer.forceMerge(1);
        Need need = refused;
        if (need != null && !done) {
          requirePossible(need);
          if (System.nanoTime() - start > patience.toNanos()) {
            throw new StoreException.Busy(
                "other merges hold the disk or memory that compacting %s needs; retry later"
                    .formatted(collection));
          }
          LockSupport.parkNanos(RETRY_NANOS);
        }
      }
    } catch (IOException e) {
      if (StoreFailures.cause(e, ReservedMerge.OutOfDisk.class) != null) {
        throw new StoreException.DiskFull(
            "the disk filled up while %s was being compacted; make room and retry"
                .formatted(collection),
            e);
      }
      // Any other abort comes from closing the writer, or from deleting every record. The latter
      // also removes the deleted records that the merge was to drop, so its work is done.
      if (!writer.isOpen() || StoreFailures.cause(e, MergeAbortedException.class) == null) {
        throw e;
      }
    } finally {
      done = true;
      writer.getConfig().setMergePolicy(policy);
    }
  }

  /**
   * Joins the segments that the compaction found, once no other merge has any of them.
   *
   * @param wanted each such segment, and those that merges have made of them since
   */
  @Override
  public @Nullable MergeSpecification findForcedMerges(
      SegmentInfos segments,
      int maxCount,
      Map<SegmentCommitInfo, Boolean> wanted,
      MergeContext context)
      throws IOException {
    List<SegmentCommitInfo> inputs =
        segments.asList().stream().filter(wanted::containsKey).toList();
    if (done || inputs.stream().anyMatch(context.getMergingSegments()::contains)) {
      return null;
    }
    List<SegmentSize> sizes = new ArrayList<>();
    boolean needed = inputs.size() > 1;
    for (SegmentCommitInfo segment : inputs) {
      int deleted = context.numDeletesToMerge(segment);
      SegmentSize size = SegmentSize.of(segment, deleted);
      sizes.add(size);
      needed |= deleted > 0 || size.outdated() || size.lacksGraph();
    }
    MergeSpecification chosen = new MergeSpecification();
    var plan = new MergePlanner.Plan(MergePlanner.Kind.REBUILD, sizes);
    done = !needed || policy.start(plan, inputs, Purpose.COMPACTION, chosen);
    refused = done ? null : policy.need(sizes);
    return chosen.merges.isEmpty() ? null : chosen;
  }

  private void requirePossible(Need need) {
    MergeBudget.Supply supply = budget.whole(Purpose.COMPACTION);
    if (need.diskBytes() > supply.diskBytes()) {
      throw new StoreException.DiskFull(
          "compacting %s needs about %d free bytes and the disk has %d; make room and retry"
              .formatted(collection, need.diskBytes(), supply.diskBytes()),
          null);
    }
    if (need.memoryBytes() > supply.memoryBytes()) {
      throw new StoreException.Conflict(
          "compacting %s needs about %d bytes of memory, and the budget for codes and graphs leaves %d; give the server more memory, or raise -Dwinnow.residentBytes"
              .formatted(collection, need.memoryBytes(), supply.memoryBytes()));
    }
    if (need.heapBytes() > supply.heapBytes()) {
      throw new StoreException.Conflict(
          "compacting %s needs about %d bytes of heap, and merges may take %d; raise -Xmx"
              .formatted(collection, need.heapBytes(), supply.heapBytes()));
    }
  }
}
