package dev.winnow.indexing.search;

import dev.winnow.rerank.recall.RecallCurve;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.apache.lucene.index.IndexReader;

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
}
