package dev.winnow.rerank.recall;

import dev.winnow.rerank.Effort;
import java.util.List;

/**
 * For one k, the effort that each of several recall targets takes on one index.
 *
 * @param points in ascending order of their targets, of which the last is {@link Effort#MAX_RECALL}
 */
public record RecallCurve(int k, List<Point> points) {
  /**
   * The effort for a target.
   *
   * @param recall the mean that it gave the measured queries. It is under the target only if no
   *     effort reached that
   * @param lowerBound that mean less its sampling error
   */
  public record Point(double target, Effort effort, double recall, double lowerBound) {}

  public RecallCurve {
    points = List.copyOf(points);
  }

  /** The point for the lowest target that is at least this one. */
  public Point pointFor(double target) {
    for (Point point : points) {
      if (point.target() >= target) {
        return point;
      }
    }
    return points.getLast();
  }

  /**
   * The effort for a target at any k. Between two curves it changes evenly with the logarithm of k.
   *
   * @param curves at least one, in ascending order of k
   */
  public static Effort effortFor(List<RecallCurve> curves, double target, int k) {
    RecallCurve below = curves.getFirst();
    for (RecallCurve above : curves) {
      if (above.k == k || below.k > k) {
        return above.pointFor(target).effort();
      }
      if (above.k > k) {
        double share = Math.log((double) k / below.k) / Math.log((double) above.k / below.k);
        Effort low = below.pointFor(target).effort();
        Effort high = above.pointFor(target).effort();
        return new Effort(
            low.margin() + share * (high.margin() - low.margin()),
            low.gap() + share * (high.gap() - low.gap()),
            low.visits() + share * (high.visits() - low.visits()),
            low.reads() + share * (high.reads() - low.reads()));
      }
      below = above;
    }
    // No cap was measured for so many hits, and one that is too tight would cost recall.
    return below.pointFor(target).effort().withCapsOf(Effort.forRecall(target));
  }
}
