package dev.winnow.indexing.merge;

import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.lucene.index.FilterMergePolicy;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.MergePolicy;
import org.apache.lucene.index.MergeTrigger;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.jspecify.annotations.Nullable;

/**
 * Joins the segments that are too small for a graph, once they are enough for one. Tiered merging
 * would leave tens of thousands of records in them for good, for every search to scan.
 *
 * <p>The next tier's merge builds most of that graph a second time, so a load that nobody searches
 * is left alone until {@link IndexWriter#maybeMerge}. Beside searches this comes before all other
 * merges, and a load that outruns it is held back, as by any merge.
 */
final class SmallSegmentMerges extends FilterMergePolicy {
  private final BooleanSupplier searched;

  SmallSegmentMerges(MergePolicy usual, BooleanSupplier searched) {
    super(usual);
    this.searched = searched;
  }

  @Override
  public @Nullable MergeSpecification findMerges(
      MergeTrigger trigger, SegmentInfos segments, MergeContext context) throws IOException {
    boolean wanted = trigger == MergeTrigger.EXPLICIT || searched.getAsBoolean();
    MergeSpecification joined = wanted ? joinSmall(segments, context) : null;
    return joined != null ? joined : super.findMerges(trigger, segments, context);
  }

  private static @Nullable MergeSpecification joinSmall(SegmentInfos segments, MergeContext context)
      throws IOException {
    List<SegmentCommitInfo> small = new ArrayList<>();
    long records = 0;
    for (SegmentCommitInfo segment : segments) {
      if (segment.info.maxDoc() < DEFAULT_GRAPH_THRESHOLD
          && !context.getMergingSegments().contains(segment)) {
        small.add(segment);
        records += segment.info.maxDoc() - context.numDeletesToMerge(segment);
      }
    }
    if (records < DEFAULT_GRAPH_THRESHOLD) {
      return null;
    }
    MergeSpecification joined = new MergeSpecification();
    joined.add(new OneMerge(small));
    return joined;
  }
}
