package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.Clients.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * Picks the fastest of an engine's variants and settings in the current regime. They run in heats,
 * and one drops out once it trails by more than so few samples could explain. The race is brief:
 * those that it cannot tell apart are too close for the choice to matter.
 */
final class Race {
  private static final int HEAT_QUERIES_PER_CLIENT = 4;
  private static final int FEWEST_HEATS = 2;
  private static final Duration BUDGET = Duration.ofMillis(1500);

  /**
   * On time alone, a slow engine's setting would be picked from fewer samples than a fast one's.
   */
  private static final int FEWEST_QUERIES_IN_BUDGET = 40;

  /** How far a single query's time strays from the median, as a fraction of it. */
  private static final double NOISE = 0.6;

  private record Runner(Contender contender, QuerySamples samples) {
    double median() {
      return samples.percentileMs(50);
    }
  }

  private Race() {}

  /** The winner, after about {@code mostQueries} for each at most. */
  static Contender winner(List<Contender> field, Clients clients, int mostQueries) {
    List<Runner> runners = new ArrayList<>();
    field.forEach(contender -> runners.add(new Runner(contender, new QuerySamples())));
    int heatSize = HEAT_QUERIES_PER_CLIENT * clients.count();
    long start = System.nanoTime();
    int position = 0;
    for (int heat = 1; runners.size() > 1; heat++) {
      // No two get the same query, since the second would find the caches primed.
      for (Runner runner : runners) {
        clients.run(runner.contender, position, position + heatSize, runner.samples);
        position += heatSize;
      }
      Runner leader = Collections.min(runners, Comparator.comparingDouble(Runner::median));
      int each = heat * heatSize;
      Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
      if (heat >= FEWEST_HEATS && isSpent(each, mostQueries, elapsed)) {
        return leader.contender;
      }
      double cutoff = leader.median() * (1 + NOISE / Math.sqrt(each));
      runners.removeIf(runner -> runner.median() > cutoff);
      Collections.rotate(runners, 1);
    }
    return runners.getFirst().contender;
  }

  /** Whether a race ends once every runner has had {@code each} queries. */
  static boolean isSpent(int each, int mostQueries, Duration elapsed) {
    return each >= mostQueries
        || (each >= FEWEST_QUERIES_IN_BUDGET && elapsed.compareTo(BUDGET) > 0);
  }
}
