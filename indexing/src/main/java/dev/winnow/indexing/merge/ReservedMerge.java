package dev.winnow.indexing.merge;

import dev.winnow.indexing.store.MeteredDirectory;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.MergePolicy.MergeAbortedException;
import org.apache.lucene.index.MergePolicy.OneMerge;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.store.Directory;

/**
 * A merge that holds its reservation until it ends, and gives way to searches and writes meanwhile.
 */
final class ReservedMerge extends OneMerge {
  private static final long CHECK_BYTES = 1 << 20;

  /** The key in a segment's diagnostics that marks the result of a {@code FLAT} merge. */
  private static final String FLAT = "winnow.flat";

  /** Ends a merge as any abort does: the index is as it was, and its writer goes on. */
  static final class OutOfDisk extends MergeAbortedException {
    private static final long serialVersionUID = 1;

    OutOfDisk() {
      super("other writes have taken the disk that the merge needs");
    }
  }

  private final MergePlanner.Kind kind;
  private final boolean isLong;
  private final MergeBudget.Reservation reservation;
  private final SpareCores cores;
  private volatile boolean outOfDisk;
  private volatile boolean ended;

  ReservedMerge(
      List<SegmentCommitInfo> segments,
      MergePlanner.Kind kind,
      boolean isLong,
      MergeBudget.Reservation reservation,
      SpareCores cores) {
    super(segments);
    this.kind = kind;
    this.isLong = isLong;
    this.reservation = reservation;
    this.cores = cores;
  }

  /**
   * Whether a segment gets no graph however large it is. A refresh would have to wait for a flush's
   * graph, and the next merge would throw it away.
   */
  static boolean staysFlat(SegmentInfo segment) {
    Map<String, String> diagnostics = segment.getDiagnostics();
    return !IndexWriter.SOURCE_MERGE.equals(diagnostics.get(IndexWriter.SOURCE))
        || diagnostics.containsKey(FLAT);
  }

  /** Lucene calls this before it writes the merged segment. */
  @Override
  public void setMergeInfo(SegmentCommitInfo merged) {
    if (kind == MergePlanner.Kind.FLAT) {
      merged.info.addDiagnostics(Map.of(FLAT, "true"));
    }
    super.setMergeInfo(merged);
  }

  MergePlanner.Kind kind() {
    return kind;
  }

  /** Whether it has enough records for a graph, even if it is to build none. */
  boolean isLong() {
    return isLong;
  }

  boolean ranOutOfDisk() {
    return outOfDisk;
  }

  boolean hasEnded() {
    return ended;
  }

  /** Lucene's only call from within a running merge, made often by every thread on the graph. */
  @Override
  public void checkAborted() throws MergeAbortedException {
    if (isLong && !isAborted()) {
      cores.awaitSlice();
    }
    if (outOfDisk) {
      throw new OutOfDisk();
    }
    super.checkAborted();
  }

  @Override
  public void mergeFinished(boolean success, boolean segmentDropped) {
    release();
  }

  void release() {
    reservation.close();
    ended = true;
  }

  /** The directory, with every file that is written through it counted against the reservation. */
  Directory metered(Directory directory) {
    return new MeteredDirectory(directory, CHECK_BYTES) {
      @Override
      protected void wrote(String name, long bytes) throws MergeAbortedException {
        if (!reservation.wrote(bytes)) {
          outOfDisk = true;
          setAborted();
        }
        checkAborted();
      }

      // The result is written after the scratch file is deleted, and needs that room again.
      @Override
      public void deleteFile(String name) throws IOException {
        long bytes = in.fileLength(name);
        in.deleteFile(name);
        var _ = reservation.wrote(-bytes);
      }
    };
  }
}
