package dev.winnow.indexing.search;

import dev.winnow.rerank.Effort;
import java.util.List;

/**
 * How the recall of one k grows with effort, on one collection. Efforts are given in nines, as for
 * {@link Effort#forNines}, and the curve is straight between its rungs.
 *
 * @param means the mean recall at each rung; it never falls from one to the next
 * @param bounds the same, less the sampling error
 */
public record RecallCurve(int k, List<Double> means, List<Double> bounds) {
  public static final int RUNGS = 10;
  private static final double STEP = 0.4;

  /**
   * The check's queries are stored records, and real ones may be harder. So easy data lowers the
   * effort by no more than this, which is about a quarter of the work.
   */
  private static final double MAX_RELIEF = 0.3;

  /** When the target is out of reach, no effort is spent on less recall than this. */
  private static final double NEGLIGIBLE = 0.002;

  public RecallCurve {
    if (means.size() != RUNGS || bounds.size() != RUNGS) {
      throw new IllegalArgumentException("a recall curve has " + RUNGS + " rungs");
    }
    means = List.copyOf(means);
    bounds = List.copyOf(bounds);
  }

  public static double ninesOfRung(int rung) {
    return rung * STEP;
  }

  /** The least effort that can be trusted to give {@code target}, or else the most that helps. */
  double ninesFor(double target) {
    double builtIn = Effort.nines(target);
    double sure = firstReaching(bounds, target);
    if (sure <= builtIn) {
      return Math.max(sure, builtIn - MAX_RELIEF);
    }
    double best = means.getLast();
    if (best < target) {
      return Math.max(builtIn, firstReaching(means, best - NEGLIGIBLE));
    }
    // A mean that only just reaches the target is as likely too high as too low, so aim past it.
    double aim = Math.min(best, target + (1 - target) / 4);
    return Math.max(builtIn, Math.min(sure, firstReaching(means, aim)));
  }

  private static double firstReaching(List<Double> values, double target) {
    for (int rung = 0; rung < RUNGS; rung++) {
      if (values.get(rung) >= target) {
        double below = rung == 0 ? 0 : values.get(rung - 1);
        return Math.max(0, STEP * (rung - 1 + (target - below) / (values.get(rung) - below)));
      }
    }
    return Double.POSITIVE_INFINITY;
  }

  /** The mean recall at the effort that is chosen for {@code target}. */
  double recallFor(double target) {
    double place = ninesFor(target) / STEP;
    int rung = Math.min((int) place, RUNGS - 2);
    double between = means.get(rung) + (place - rung) * (means.get(rung + 1) - means.get(rung));
    // The target itself must not come out a rounding error short.
    return Math.round(between * 1e6) / 1e6;
  }
}
