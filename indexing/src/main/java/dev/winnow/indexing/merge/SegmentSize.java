package dev.winnow.indexing.merge;

import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;

import java.io.IOException;
import java.util.List;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.SegmentCommitInfo;

/**
 * What the planner knows of a segment.
 *
 * @param records the live ones
 * @param bytes their share of the segment's files
 * @param deadBytes the share of deleted and replaced records
 * @param scanned whether it has no graph
 */
record SegmentSize(String name, long records, long bytes, long deadBytes, boolean scanned) {
  static SegmentSize of(SegmentCommitInfo segment, int deleted) throws IOException {
    int all = segment.info.maxDoc();
    long dead = (long) ((double) segment.sizeInBytes() * deleted / all);
    boolean flushed =
        IndexWriter.SOURCE_FLUSH.equals(segment.info.getDiagnostics().get(IndexWriter.SOURCE));
    return new SegmentSize(
        segment.info.name,
        all - deleted,
        segment.sizeInBytes() - dead,
        dead,
        flushed || all < DEFAULT_GRAPH_THRESHOLD);
  }

  static long records(List<SegmentSize> segments) {
    return segments.stream().mapToLong(SegmentSize::records).sum();
  }

  static long bytes(List<SegmentSize> segments) {
    return segments.stream().mapToLong(SegmentSize::bytes).sum();
  }

  /** Whether it would get a graph if it were merely written again. */
  boolean lacksGraph() {
    return scanned && records >= DEFAULT_GRAPH_THRESHOLD;
  }
}
