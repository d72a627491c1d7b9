package dev.winnow.loadgen.bench;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What to run. Each part refuses a senseless value with an {@link IllegalArgumentException} that
 * names the option of {@code winnow bench}.
 *
 * @param measures what to measure once the indexes are built; empty to build and stop
 */
public record BenchOptions(
    Input input, Indexes indexes, Search search, Schedule schedule, Set<Measure> measures) {

  /** The things that a run can measure. */
  public enum Measure {
    /** The settings at which each index reaches the recall. Nothing is timed. */
    SETTINGS,
    /** Latency, CPU, recall and pages for each engine in each regime. */
    LATENCY,
    /** The device's best time for a random page. */
    FLOOR,
    /** Winnow's first cold query after a long hot stretch. */
    FIRST_COLD,
    /** Winnow's resident bytes for each vector, and the faults of its candidate search. */
    MEMORY,
    /** Fresh builds of every kind, back to back. */
    INDEXING
  }

  /**
   * The data.
   *
   * @param truth each query's neighbours, or null to compute them
   * @param limit the most base vectors to read
   * @param queryLimit the most queries to read
   * @param widen the dimensions to widen the vectors to, or null to leave them
   */
  public record Input(
      Path base,
      Path queries,
      @Nullable Path truth,
      int limit,
      int queryLimit,
      @Nullable Integer widen) {
    public Input {
      positive("--limit", limit);
      positive("--query-limit", queryLimit);
      require(widen == null || (widen >= 1 && widen <= 4096), "--widen must be 1 to 4096", widen);
    }
  }

  /**
   * The indexes.
   *
   * @param work where they are kept, or null for a directory that is deleted afterwards
   * @param threads the threads that build each
   * @param rebuild the kinds to build again even if they are kept
   */
  public record Indexes(@Nullable Path work, IndexSpec spec, int threads, Set<String> rebuild) {
    public Indexes {
      require(threads >= 1 && threads <= 256, "--threads must be 1 to 256", threads);
    }
  }

  /**
   * The query.
   *
   * @param recall what every engine must reach, or null for 0.99 from k = 100 up and 0.97 below
   * @param oversample candidates for each hit, or null to search for the least that will do
   * @param ef the graph search's width, or null to search for it
   */
  public record Search(
      int k, @Nullable Double recall, @Nullable Double oversample, @Nullable Integer ef) {
    public Search {
      positive("--k", k);
      require(
          recall == null || (recall > 0 && recall <= 1),
          "--recall must be above 0 and at most 1",
          recall);
      require(oversample == null || oversample >= 1, "--oversample must be at least 1", oversample);
      require(ef == null || ef >= k, "--ef must be at least --k, which is " + k, ef);
    }

    public double target() {
      if (recall != null) {
        return recall;
      }
      return k >= 100 ? 0.99 : 0.97;
    }
  }

  /**
   * The cells of the table, and how long each is measured.
   *
   * @param engines names of engines; {@code policies} stands for all of Winnow's
   * @param samples timed queries in each cell
   * @param rounds the parts into which they are split, to show the spread
   * @param hotQueries the hot stretch before the first cold query
   */
  public record Schedule(
      List<String> engines,
      List<Integer> coldPercents,
      List<Integer> clients,
      int samples,
      int rounds,
      int hotQueries) {
    public Schedule {
      require(!engines.isEmpty(), "--engines must name an engine", engines);
      require(
          !coldPercents.isEmpty() && coldPercents.stream().allMatch(c -> c >= 0 && c <= 100),
          "--cold must be percentages from 0 to 100",
          coldPercents);
      require(
          !clients.isEmpty() && clients.stream().allMatch(c -> c >= 1 && c <= 1024),
          "--clients must be 1 to 1024",
          clients);
      require(samples >= 1 && samples <= 10_000_000, "--samples must be 1 to 10000000", samples);
      positive("--rounds", rounds);
      positive("--hot-queries", hotQueries);
      // Warmest first, because moving to a colder regime only evicts pages and reads none.
      coldPercents = coldPercents.stream().distinct().sorted().toList();
      clients = clients.stream().distinct().toList();
      rounds = Math.min(rounds, samples);
    }
  }

  private static void positive(String option, int value) {
    require(value >= 1, option + " must be at least 1", value);
  }

  private static void require(boolean holds, String rule, @Nullable Object value) {
    if (!holds) {
      throw new IllegalArgumentException(rule + ", not " + value);
    }
  }
}
