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

/** The queries that every engine gets, their right answers, and the recall asked for. */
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

  public int queryCount() {
    return data.queries().length;
  }

  float[] query(int number) {
    return data.queries()[number];
  }

  /** Recall on the first {@code queries} queries, searched on every core. */
  public double recall(Searcher searcher, Setting setting, int queries) {
    long found =
        IntStream.range(0, queries)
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
            (setting, queries) -> recall(searcher, setting, queries),
            queryCount(),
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
    return recall(searcher, points.getFirst().setting(), Math.min(WITNESS_QUERIES, queryCount()));
  }
}
