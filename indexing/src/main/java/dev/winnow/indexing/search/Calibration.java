package dev.winnow.indexing.search;

import dev.winnow.rerank.Effort;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a background check found. It is stored with the collection's settings.
 *
 * @param few the curve for a short list of hits
 * @param many the curve for a long one
 * @param tunedRecall what the tuned setting gave, if the collection had one and still has it
 * @param complete false for the early result of a check that has more queries to run
 * @param mark the data when the check began
 */
public record Calibration(
    RecallCurve few,
    RecallCurve many,
    @Nullable MeasuredRecall tunedRecall,
    int queries,
    boolean complete,
    Instant at,
    DataMark mark) {

  /**
   * The effort that gives {@code hits} the target recall here.
   *
   * @param filtered such searches are harder than the check's, so they get no relief
   */
  public Effort effortFor(double target, int hits, boolean filtered) {
    double place = Math.log((double) hits / few.k()) / Math.log((double) many.k() / few.k());
    double weight = Math.clamp(place, 0, 1);
    double nines = (1 - weight) * few.ninesFor(target) + weight * many.ninesFor(target);
    return Effort.forNines(filtered ? Math.max(nines, Effort.nines(target)) : nines);
  }

  /**
   * What searches that aim for {@code target} get: the short list's, unless the long falls short.
   */
  public MeasuredRecall measuredFor(double target) {
    double ofMany = many.recallFor(target);
    RecallCurve shown = ofMany < target && ofMany < few.recallFor(target) ? many : few;
    return new MeasuredRecall(shown.k(), shown.recallFor(target), queries, at);
  }

  /** The same, for when the tuned setting has changed. */
  public Calibration withoutTunedRecall() {
    return new Calibration(few, many, null, queries, complete, at, mark);
  }
}
