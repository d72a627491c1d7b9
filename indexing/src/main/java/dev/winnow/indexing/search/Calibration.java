package dev.winnow.indexing.search;

import dev.winnow.rerank.recall.RecallCurve;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.lucene.index.FilterLeafReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.SegmentReader;

/**
 * The efforts that give each recall on one collection. It is stored with the collection's settings.
 *
 * @param curves in ascending order of k
 * @param mark the data when the calibration began
 */
public record Calibration(
    List<RecallCurve> curves, Source source, int queries, Instant at, DataMark mark) {
  /** Where the queries came from, the least telling first. */
  public enum Source {
    /** Stored records, each hidden from its own search. */
    RECORDS,
    /** Recent searches. */
    QUERIES,
    /** A request to tune. */
    TUNE;

    public String wireName() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Once this share of the records has changed, the efforts may be too small. */
  private static final double OUTDATING_CHANGE = 0.4;

  public Calibration {
    curves = List.copyOf(curves);
  }

  /** Whether it still speaks for the collection. */
  public boolean holdsFor(IndexReader reader) {
    return mark.changedShare(reader) < OUTDATING_CHANGE;
  }

  /** What searches that aim for {@code target} get: that of ten hits, unless more fall short. */
  public MeasuredRecall measuredFor(double target) {
    RecallCurve shown =
        curves.stream().filter(curve -> curve.k() >= 10).findFirst().orElse(curves.getLast());
    for (RecallCurve curve : curves) {
      double recall = curve.pointFor(target).recall();
      if (curve.k() > shown.k() && recall < Math.min(target, shown.pointFor(target).recall())) {
        shown = curve;
      }
    }
    return new MeasuredRecall(shown.k(), shown.pointFor(target).recall(), queries, at, source);
  }

  /**
   * Enough of a collection's state to tell later, also after a restart, how much it has changed. A
   * record in any other segment is new, was replaced, or has been given another code and other
   * links by a merge. The newest name alone would not do, since a merge's segment is named when the
   * merge begins, and may appear long after later ones.
   */
  public record DataMark(Set<String> segments, long records) {
    public DataMark {
      segments = Set.copyOf(segments);
    }

    public static DataMark of(IndexReader reader) {
      return new DataMark(
          reader.leaves().stream().map(DataMark::name).collect(Collectors.toSet()),
          reader.numDocs());
    }

    private static String name(LeafReaderContext leaf) {
      return ((SegmentReader) FilterLeafReader.unwrap(leaf.reader())).getSegmentName();
    }

    /** The share of the records that have been written, merged or deleted since. */
    public double changedShare(IndexReader reader) {
      long unchanged = 0;
      for (LeafReaderContext leaf : reader.leaves()) {
        unchanged += segments.contains(name(leaf)) ? leaf.reader().numDocs() : 0;
      }
      return 1 - (double) unchanged / Math.max(1, Math.max(records, reader.numDocs()));
    }
  }

  /**
   * The recall that the last calibration found for searches without settings of their own.
   *
   * @param k the number of hits that it is for
   * @param queries how many it is the mean of
   */
  public record MeasuredRecall(
      int k, double recall, int queries, Instant at, Calibration.Source source) {}
}
