package dev.winnow.rerank.recall;

import dev.winnow.rerank.Effort;
import java.util.List;
import java.util.function.Function;

/**
 * For one k, the effort that each of several recall targets takes on one index.
 *
 * @param points in ascending order of their targets, of which the last is {@link Effort#MAX_RECALL}
 */
public record RecallCurve(int k, List<Point> points) {
  /**
   * The efforts for a target.
   *
   * @param effort for searches like those that were measured
   * @param loose for any others. Its caps leave room for much harder ones. It is never a scan,
   *     since the collection may have grown
   * @param recall the mean that {@code effort} gave the measured queries. It is under the target
   *     only if no effort reached that
   * @param lowerBound that mean less its sampling error
   */
  public record Point(
      double target, Effort effort, Effort loose, double recall, double lowerBound) {}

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
    // No cap was measured for more hits, and one that is too tight would cost recall.
    return between(curves, target, k, k > curves.getLast().k ? Point::loose : Point::effort);
  }

  /**
   * The same for a search that is unlike those measured, since it is filtered or the data has
   * changed. What was measured may then raise the built-in effort, but not lower it.
   */
  public static Effort cautiousEffortFor(List<RecallCurve> curves, double target, int k) {
    return between(curves, target, k, Point::loose).atLeast(Effort.forRecall(target));
  }

  private static Effort between(
      List<RecallCurve> curves, double target, int k, Function<Point, Effort> kind) {
    RecallCurve below = curves.getFirst();
    for (RecallCurve above : curves) {
      if (above.k == k || below.k > k) {
        return kind.apply(above.pointFor(target));
      }
      if (above.k > k) {
        double share = Math.log((double) k / below.k) / Math.log((double) above.k / below.k);
        Effort low = kind.apply(below.pointFor(target));
        Effort high = kind.apply(above.pointFor(target));
        if (low.isScan() != high.isScan()) {
          return cautiousEffortFor(curves, target, k); // nothing lies between a walk and a scan
        }
        return new Effort(
            low.margin() + share * (high.margin() - low.margin()),
            low.gap() + share * (high.gap() - low.gap()),
            low.visits() + share * (high.visits() - low.visits()),
            low.reads() + share * (high.reads() - low.reads()),
            low.patience() + share * (high.patience() - low.patience()),
            low.doubt() + share * (high.doubt() - low.doubt()));
      }
      below = above;
    }
    return kind.apply(below.pointFor(target));
  }
}
