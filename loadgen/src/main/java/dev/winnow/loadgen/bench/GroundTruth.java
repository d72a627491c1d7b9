package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.Text.format;
import static dev.winnow.loadgen.bench.BenchOptions.require;

import dev.winnow.loadgen.Json;
import dev.winnow.rerank.Metric;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.apache.lucene.util.hnsw.NeighborQueue;

/**
 * Each query's true neighbours. Immutable.
 *
 * @param neighbours for each query, in order
 */
record GroundTruth(int k, List<Neighbours> neighbours) {
  /** Queries that share one pass over the base vectors, which do not fit in the CPU's caches. */
  private static final int BLOCK = 16;

  /**
   * Sorted row numbers.
   *
   * @param certain those better than the kth
   * @param tied those as good as the kth, any of which may fill the remaining places
   */
  @SuppressWarnings("ArrayRecordComponent") // Searched, never compared.
  record Neighbours(int[] certain, int[] tied) {}

  /** Takes the first {@code k} of each given row, after checking that they fit the data. */
  static GroundTruth given(int[][] rows, Dataset data, int k) {
    int queries = data.queries.length;
    require(
        rows.length >= queries, "--truth has " + rows.length + " rows for " + queries + " queries");
    Neighbours[] neighbours = new Neighbours[queries];
    for (int q = 0; q < queries; q++) {
      require(
          rows[q].length >= k,
          format(
              "--truth has %d neighbours in row %d, fewer than --k %d", rows[q].length, q + 1, k));
      int[] best = Arrays.stream(rows[q], 0, k).sorted().toArray();
      require(
          best[0] >= 0 && best[k - 1] < data.size(),
          format(
              "--truth names vector %d in row %d, but %d were read; leave it out to have it"
                  + " computed",
              best[0] < 0 ? best[0] : best[k - 1], q + 1, data.size()));
      neighbours[q] = new Neighbours(best, new int[0]);
    }
    return new GroundTruth(k, List.of(neighbours));
  }

  /** Computes the neighbours by brute force, unless an earlier run left them in {@code cache}. */
  static GroundTruth computed(Dataset data, int k, Path cache) {
    Path file = cache.resolve("truth-k" + k + "-" + data.queriesChecksum() + ".json");
    Optional<GroundTruth> kept = IndexCache.readJson(file, GroundTruth.class);
    if (kept.isPresent()) {
      return kept.get();
    }
    List<Neighbours> neighbours =
        Arrays.stream(data.sourceQueries)
            .gather(Gatherers.windowFixed(BLOCK))
            .toList()
            .parallelStream()
            .flatMap(block -> nearest(block, data.sourceVectors, data.metric, k).stream())
            .toList();
    GroundTruth truth = new GroundTruth(k, neighbours);
    Json.MAPPER.writeValue(file, truth);
    return truth;
  }

  private static List<Neighbours> nearest(
      List<float[]> queries, float[][] base, Metric metric, int k) {
    float[][] scores = new float[queries.size()][base.length];
    for (int row = 0; row < base.length; row++) {
      for (int q = 0; q < queries.size(); q++) {
        scores[q][row] = metric.score(queries.get(q), base[row]);
      }
    }
    return Arrays.stream(scores).map(all -> best(all, k)).toList();
  }

  private static Neighbours best(float[] scores, int k) {
    NeighborQueue best = new NeighborQueue(k, false);
    for (int row = 0; row < scores.length; row++) {
      best.insertWithOverflow(row, scores[row]);
    }
    float kth = best.topScore();
    return new Neighbours(
        IntStream.range(0, scores.length).filter(row -> scores[row] > kth).toArray(),
        IntStream.range(0, scores.length).filter(row -> scores[row] == kth).toArray());
  }

  /** How many of the query's {@code k} neighbours are among {@code rows}, which are distinct. */
  int found(int query, int[] rows) {
    Neighbours truth = neighbours.get(query);
    int certain = 0;
    int tied = 0;
    for (int row : rows) {
      if (Arrays.binarySearch(truth.certain, row) >= 0) {
        certain++;
      } else if (Arrays.binarySearch(truth.tied, row) >= 0) {
        tied++;
      }
    }
    return certain + Math.min(tied, k - truth.certain.length);
  }

  /** Changes if any neighbour does. */
  int fingerprint() {
    return neighbours.stream()
        .mapToInt(n -> 31 * Arrays.hashCode(n.certain) + Arrays.hashCode(n.tied))
        .reduce(k, (sum, next) -> 31 * sum + next);
  }
}
