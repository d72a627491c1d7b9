package dev.winnow.loadgen.bench.measure;

import dev.winnow.loadgen.bench.BenchOptions.Search;
import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.loadgen.bench.OpenIndex.Searcher;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.data.BenchJson;
import dev.winnow.loadgen.bench.data.Dataset;
import dev.winnow.loadgen.bench.data.IndexShelf;
import dev.winnow.loadgen.bench.data.TrueNeighbours;
import dev.winnow.loadgen.bench.measure.Frontier.Point;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The queries that every engine gets, their right answers, and the recall asked for.
 *
 * <p>The first half of the queries is timed, and settings are found on the second half. Settings
 * found on the timed queries would fit those queries' luck.
 */
public record Workload(Dataset data, TrueNeighbours truth, Search search) {
  private static final int WITNESS_QUERIES = 64;

  /**
   * A frontier kept beside its index.
   *
   * @param witness the first point's recall on a few queries. If that has changed, so has the
   *     engine's code, and the points no longer hold.
   */
  private record Kept(List<Point> points, double witness) {}

  public int k() {
    return search.k();
  }

  /** How many queries are timed. */
  public int queryCount() {
    return Math.ceilDiv(data.queries().length, 2);
  }

  /** How many queries settings are found on. A lone query has to serve both ends. */
  private int tuningCount() {
    return Math.max(1, data.queries().length - queryCount());
  }

  float[] query(int number) {
    return data.queries()[number];
  }

  /** Recall on the timed queries, searched on every core. */
  public double recall(Searcher searcher, Setting setting) {
    return recall(searcher, setting, 0, queryCount());
  }

  private double tuningRecall(Searcher searcher, Setting setting, int queries) {
    return recall(searcher, setting, data.queries().length - queries, queries);
  }

  private double recall(Searcher searcher, Setting setting, int first, int queries) {
    long found =
        IntStream.range(first, first + queries)
            .parallel()
            .mapToLong(
                q -> {
                  try {
                    return truth.found(q, searcher.search(query(q), k(), setting).rows());
                  } catch (IOException e) {
                    throw new UncheckedIOException(e);
                  }
                })
            .sum();
    return (double) found / ((long) queries * k());
  }

  /** The settings at which an index reaches the recall, from an earlier run if they still hold. */
  public List<Point> frontier(IndexShelf.Entry entry, OpenIndex index, Consumer<String> progress)
      throws IOException {
    Searcher searcher = index.variants(entry.kind().name()).getFirst().searcher();
    Frontier frontier =
        new Frontier(
            (setting, queries) -> tuningRecall(searcher, setting, queries),
            tuningCount(),
            k(),
            search.target(),
            data.size());
    if (search.oversample() != null || search.ef() != null) {
      return frontier.find(search.oversample(), search.ef());
    }
    Path file =
        entry
            .home()
            .resolve(
                "settings-k%s-%s-%s%s.json"
                    .formatted(
                        k(),
                        search.target(),
                        data.queriesChecksum(),
                        HexFormat.of().toHexDigits(truth.fingerprint())));
    Optional<Kept> kept = BenchJson.recall(file, Kept.class);
    if (kept.isPresent() && kept.get().witness == witness(searcher, kept.get().points)) {
      return kept.get().points;
    }
    progress.accept("Searching for the cheapest settings of " + entry.kind().name());
    List<Point> points = frontier.find(null, null);
    BenchJson.keep(file, new Kept(points, witness(searcher, points)));
    return points;
  }

  private double witness(Searcher searcher, List<Point> points) {
    int queries = Math.min(WITNESS_QUERIES, tuningCount());
    return tuningRecall(searcher, points.getFirst().setting(), queries);
  }
}
