package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.Clients.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * Picks the fastest of an engine's variants and settings in the current regime. They run in rounds,
 * and one is dropped once its median trails by more than sampling noise. The time is limited, since
 * it matters little which of two close contenders is picked.
 */
final class Race {
  private static final int ROUND_QUERIES_PER_CLIENT = 4;
  private static final int MIN_ROUNDS = 2;
  private static final Duration BUDGET = Duration.ofMillis(1500);

  /** Samples taken even past the budget, so that a slow engine is not judged on too few. */
  private static final int MIN_QUERIES = 40;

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
    int roundSize = ROUND_QUERIES_PER_CLIENT * clients.count();
    long start = System.nanoTime();
    int position = 0;
    for (int round = 1; runners.size() > 1; round++) {
      // No two get the same query, since the second would find the caches primed.
      for (Runner runner : runners) {
        clients.run(runner.contender, position, position + roundSize, runner.samples);
        position += roundSize;
      }
      Runner leader = Collections.min(runners, Comparator.comparingDouble(Runner::median));
      int each = round * roundSize;
      Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
      if (round >= MIN_ROUNDS && isSpent(each, mostQueries, elapsed)) {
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
    return each >= mostQueries || (each >= MIN_QUERIES && elapsed.compareTo(BUDGET) > 0);
  }
}
