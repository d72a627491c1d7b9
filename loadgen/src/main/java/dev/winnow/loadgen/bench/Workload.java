package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.Json;
import dev.winnow.loadgen.Text;
import dev.winnow.loadgen.bench.Frontier.Point;
import dev.winnow.loadgen.bench.OpenIndex.Searcher;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The queries that every engine gets, their right answers, and the recall asked for.
 *
 * <p>The first half of the queries is timed, and settings are found on the second half. Settings
 * found on the timed queries would be overfitted to them.
 */
record Workload(Dataset data, GroundTruth truth, BenchOptions options, Workers workers) {
  private static final int SPOT_CHECK_QUERIES = 64;

  /**
   * A frontier kept beside its index.
   *
   * @param spotRecall the first point's recall on a few queries. If that has changed, so has the
   *     engine's code, and the points no longer hold.
   */
  private record Cached(List<Point> points, double spotRecall) {}

  /** How many queries are timed. */
  int queryCount() {
    return Math.ceilDiv(data.queries.length, 2);
  }

  /** How many queries settings are found on. A single query is used for timing too. */
  private int tuningCount() {
    return Math.max(1, data.queries.length - queryCount());
  }

  List<float[]> tuningQueries() {
    return List.of(data.queries).subList(data.queries.length - tuningCount(), data.queries.length);
  }

  /** The timed queries repeat endlessly. */
  float[] query(int position) {
    return data.queries[position % queryCount()];
  }

  /** Recall on the timed queries, searched on every core. */
  double recall(Searcher searcher, Setting setting) {
    return recall(searcher, setting, 0, queryCount());
  }

  private double tuningRecall(Searcher searcher, Setting setting, int queries) {
    return recall(searcher, setting, data.queries.length - queries, queries);
  }

  private double recall(Searcher searcher, Setting setting, int first, int queries) {
    long found =
        IntStream.range(first, first + queries)
            .parallel()
            .mapToLong(q -> truth.found(q, search(searcher, q, setting).rows()))
            .sum();
    return (double) found / ((long) queries * options.k);
  }

  OpenIndex.Hits search(Searcher searcher, int query, Setting setting) {
    try {
      return searcher.search(data.queries[query], options.k, setting);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The settings at which an index reaches the recall, from an earlier run if they still hold. */
  List<Point> frontier(IndexCache.Entry entry, OpenIndex index, Consumer<String> progress) {
    Searcher searcher = index.variants(entry.kind().name()).getFirst().searcher();
    Frontier frontier =
        new Frontier(
            (setting, queries) -> tuningRecall(searcher, setting, queries),
            tuningCount(),
            options.k,
            options.targetRecall(),
            data.size());
    if (options.fixesDepth()) {
      return frontier.find(options.oversample, options.ef);
    }
    String inputs = Text.format("%s%08x", data.queriesChecksum(), truth.fingerprint());
    String name = "settings-k" + options.k + "-" + options.targetRecall() + "-" + inputs + ".json";
    Path file = entry.home().resolve(name);
    Optional<Cached> kept = IndexCache.readJson(file, Cached.class);
    if (kept.isPresent() && kept.get().spotRecall == spotRecall(searcher, kept.get().points)) {
      return kept.get().points;
    }
    progress.accept("Searching for the cheapest settings of " + entry.kind().name());
    List<Point> points = frontier.find(null, null);
    Json.MAPPER.writeValue(file, new Cached(points, spotRecall(searcher, points)));
    return points;
  }

  private double spotRecall(Searcher searcher, List<Point> points) {
    int queries = Math.min(SPOT_CHECK_QUERIES, tuningCount());
    return tuningRecall(searcher, points.getFirst().setting(), queries);
  }
}
