package dev.winnow.indexing.tune;

import dev.winnow.rerank.Effort;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.lucene.util.IOFunction;

/**
 * Finds the cheapest {@link Effort} that reaches a recall.
 *
 * <p>A true neighbour is missed because the walk never saw it, which a wider gap cures, or because
 * its code ranked it too low, which only a wider margin cures. From a low start, each step widens
 * whichever of the two buys more recall for its cost. The last step is then halved.
 */
final class EffortClimb {
  private static final double MAX_MARGIN = 6;
  private static final double MAX_GAP = 1;
  private static final int HALVINGS = 2;

  private final IOFunction<Effort, Trial> measure;
  private final double target;
  private final Map<Effort, Trial> trials = new LinkedHashMap<>();

  private EffortClimb(IOFunction<Effort, Trial> measure, double target) {
    this.measure = measure;
    this.target = target;
  }

  /** Every effort that was tried on the way, with its trial. */
  static Map<Effort, Trial> run(IOFunction<Effort, Trial> measure, double target)
      throws IOException {
    EffortClimb climb = new EffortClimb(measure, target);
    climb.climb();
    return climb.trials;
  }

  private Trial trial(Effort effort) throws IOException {
    Trial trial = trials.get(effort);
    if (trial == null) {
      trial = measure.apply(effort);
      trials.put(effort, trial);
    }
    return trial;
  }

  private void climb() throws IOException {
    Effort here = rounded(Effort.forNines(Math.clamp(Effort.nines(target) - 1, 0, 2)));
    if (trial(here).reaches(target)) {
      halve(new Effort(0, 0), here, HALVINGS + 1);
      return;
    }
    while (here.margin() < MAX_MARGIN && here.gap() < MAX_GAP) {
      Effort surer = rounded(new Effort(1.1 * here.margin() + 0.15, here.gap()));
      Effort wider = rounded(new Effort(here.margin(), 1.15 * here.gap() + 0.015));
      double byMargin = yieldOf(here, surer);
      double byGap = yieldOf(here, wider);
      boolean neitherHelps = byMargin <= 0 && byGap <= 0;
      Effort next =
          neitherHelps ? new Effort(surer.margin(), wider.gap()) : byMargin > byGap ? surer : wider;
      if (trial(next).reaches(target)) {
        halve(here, next, HALVINGS);
        return;
      }
      here = next;
    }
  }

  /** The recall that a step gains for each unit of cost. */
  private double yieldOf(Effort from, Effort to) throws IOException {
    double gain = trial(to).recalls().mean() - trial(from).recalls().mean();
    return gain / Math.max(1e-3, trial(to).cost() - trial(from).cost());
  }

  private void halve(Effort failing, Effort reaching, int times) throws IOException {
    if (times > 0) {
      double margin = (failing.margin() + reaching.margin()) / 2;
      Effort middle = rounded(new Effort(margin, (failing.gap() + reaching.gap()) / 2));
      boolean reaches = trial(middle).reaches(target);
      halve(reaches ? failing : middle, reaches ? middle : reaching, times - 1);
    }
  }

  /** Short numbers, since replies show them. */
  private static Effort rounded(Effort effort) {
    return new Effort(
        Math.round(effort.margin() * 100) / 100.0, Math.round(effort.gap() * 1000) / 1000.0);
  }
}
