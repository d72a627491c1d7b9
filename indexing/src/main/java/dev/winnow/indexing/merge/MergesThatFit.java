package dev.winnow.indexing.merge;

import java.io.IOException;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.apache.lucene.index.FilterMergePolicy;
import org.apache.lucene.index.MergeTrigger;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.index.TieredMergePolicy;
import org.jspecify.annotations.Nullable;

/**
 * Tiered merging that puts off any merge the disk has no room for. Such a merge would fill the
 * disk, fail, and be chosen again, over and over, taking writes down with it each time.
 */
public final class MergesThatFit extends FilterMergePolicy {
  /** Fewer, larger segments search faster. This stays within one 16 GiB mapping. */
  private static final double MAX_SEGMENT_MB = 12 << 10;

  /** A merge writes its result beside its inputs, and the vector format needs scratch files. */
  private static final double SPACE_FACTOR = 1.5;

  private final LongSupplier spareBytes;

  public MergesThatFit(LongSupplier spareBytes, BooleanSupplier searched) {
    super(
        new SmallSegmentMerges(
            new TieredMergePolicy().setMaxMergedSegmentMB(MAX_SEGMENT_MB), searched));
    in.setNoCFSRatio(0);
    this.spareBytes = spareBytes;
  }

  /** The free space that it takes to merge these segments. */
  public static long bytesNeeded(Iterable<SegmentCommitInfo> segments) throws IOException {
    double bytes = 0;
    for (SegmentCommitInfo segment : segments) {
      double live = 1 - (double) segment.getDelCount() / segment.info.maxDoc();
      bytes += segment.sizeInBytes() * live;
    }
    return (long) (bytes * SPACE_FACTOR);
  }

  @Override
  public @Nullable MergeSpecification findMerges(
      MergeTrigger trigger, SegmentInfos segments, MergeContext context) throws IOException {
    MergeSpecification wanted = super.findMerges(trigger, segments, context);
    if (wanted == null) {
      return null;
    }
    long spare = spareBytes.getAsLong() - bytesNeeded(context.getMergingSegments());
    MergeSpecification fitting = new MergeSpecification();
    for (OneMerge merge : wanted.merges) {
      long needed = bytesNeeded(merge.segments);
      if (needed <= spare) {
        spare -= needed;
        fitting.add(merge);
      }
    }
    return fitting.merges.isEmpty() ? null : fitting;
  }
}
