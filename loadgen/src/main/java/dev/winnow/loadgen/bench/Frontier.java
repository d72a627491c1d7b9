package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.OpenIndex.Setting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the settings that just reach a recall. There are several, because a wider graph search
 * picks better candidates and so needs fewer of them:
 *
 * <pre>
 * candidates │ ●            least CPU: best when the vectors are in memory
 *            │   ●
 *            │       ●      fewest reads: best when they are not
 *            └───────────── ef
 * </pre>
 *
 * The search uses recall and no timings, so its result is the same on any machine and can be kept.
 * {@link Clients#fastest} then picks the point that is fastest in a regime. For one thread.
 */
final class Frontier {
  /** Candidates are tried in steps of this factor, so no setting is over 2% too generous. */
  private static final double STEP = 1.02;

  /** The values of ef that are tried, as multiples of the least that reaches the recall. */
  private static final double[] WIDTHS = {1.25, 1.6, 2.5};

  /** The first guess is made on this fraction of the queries. */
  private static final int SAMPLE_DIVISOR = 8;

  /** Measures the recall of a setting on so many of the queries. */
  @FunctionalInterface
  interface Recall {
    double of(Setting setting, int queries);
  }

  /** A setting and its recall on all the queries. */
  record Point(Setting setting, double recall) {}

  private final Recall recall;
  private final int queries;
  private final int k;
  private final double target;
  private final int vectors;
  private final int[] levels;
  private final Map<Setting, Double> measured = new HashMap<>();

  Frontier(Recall recall, int queries, int k, double target, int vectors) {
    this.recall = recall;
    this.queries = queries;
    this.k = k;
    this.target = target;
    this.vectors = vectors;
    // Past this an engine is scanning rather than searching, and a cold run would take hours.
    int most = (int) Math.min(vectors, Math.max(2_000, 50L * k));
    levels =
        DoubleStream.iterate(k, size -> size < most * STEP, size -> size * STEP)
            .mapToInt(size -> (int) Math.min(most, Math.round(size)))
            .distinct()
            .toArray();
  }

  /**
   * The frontier, by rising ef; or the deepest setting tried, if none reaches the recall. A given
   * {@code oversample} or {@code ef} fixes the setting instead, whatever its recall.
   */
  List<Point> find(@Nullable Double oversample, @Nullable Integer ef) {
    if (oversample != null) {
      int candidates = (int) Math.min(vectors, Math.ceil(k * oversample - 1e-6));
      return List.of(point(setting(candidates, ef == null ? 0 : ef)));
    }
    if (ef != null) {
      return List.of(point(setting(Math.min(ef, levels[leastLevel(ef)]), ef)));
    }
    int level = leastLevel(0);
    Point narrowest = point(setting(levels[level], 0));
    List<Point> points = new ArrayList<>(List.of(narrowest));
    for (int w = 0; w < WIDTHS.length && narrowest.recall >= target; w++) {
      int width = (int) (narrowest.setting.ef() * WIDTHS[w]);
      int fewer = least(r -> point(setting(levels[r], width)).recall >= target, level);
      if (fewer >= level) {
        break;
      }
      level = fewer;
      points.add(point(setting(levels[level], width)));
    }
    return points;
  }

  private int leastLevel(int ef) {
    int sample = Math.ceilDiv(queries, SAMPLE_DIVISOR);
    int guess = least(r -> recall.of(setting(levels[r], ef), sample) >= target, 0);
    return least(r -> point(setting(levels[r], ef)).recall >= target, guess);
  }

  private Setting setting(int candidates, int ef) {
    return new Setting(candidates, Math.min(vectors, Math.max(candidates, ef)));
  }

  private Point point(Setting setting) {
    return new Point(setting, measured.computeIfAbsent(setting, s -> recall.of(s, queries)));
  }

  /** The lowest level that passes, or the top one: gallops away from a guess, then bisects. */
  private int least(IntPredicate passes, int guess) {
    int failing = -1;
    int passing = levels.length;
    int level = guess;
    for (int stride = 1; passing - failing > 1; stride *= 2) {
      if (passes.test(level)) {
        passing = level;
      } else {
        failing = level;
      }
      if (failing < 0) {
        level = Math.max(0, passing - stride);
      } else if (passing == levels.length) {
        level = Math.min(levels.length - 1, failing + stride);
      } else {
        level = (failing + passing) / 2;
      }
    }
    return Math.min(passing, levels.length - 1);
  }
}
