package dev.winnow.cli.soak;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.util.VectorUtil;
import org.apache.lucene.util.hnsw.NeighborQueue;

/**
 * True neighbours among generated vectors. It generates the rows again, because exact searches of a
 * collection that is larger than RAM would each read all of it from the disk.
 */
final class GeneratedNeighbours {
  private static final int ROWS_PER_TASK = 100_000;

  private GeneratedNeighbours() {}

  /** For each query, the ids of its nearest {@code k} of the first {@code rows}, best first. */
  static List<List<String>> of(BlendedVectors vectors, int rows, float[][] queries, int k) {
    List<NeighborQueue> best = queues(queries.length, k);
    IntStream.range(0, Math.ceilDiv(rows, ROWS_PER_TASK))
        .parallel()
        .forEach(
            task -> {
              List<NeighborQueue> own = queues(queries.length, k);
              int end = Math.min(rows, (task + 1) * ROWS_PER_TASK);
              for (int row = task * ROWS_PER_TASK; row < end; row++) {
                float[] vector = vectors.row(row);
                for (int q = 0; q < queries.length; q++) {
                  own.get(q).insertWithOverflow(row, VectorUtil.dotProduct(queries[q], vector));
                }
              }
              synchronized (best) {
                for (int q = 0; q < queries.length; q++) {
                  for (NeighborQueue from = own.get(q); from.size() > 0; from.pop()) {
                    best.get(q).insertWithOverflow(from.topNode(), from.topScore());
                  }
                }
              }
            });
    return best.stream().map(GeneratedNeighbours::bestFirst).toList();
  }

  private static List<NeighborQueue> queues(int count, int k) {
    return IntStream.range(0, count).mapToObj(_ -> new NeighborQueue(k, false)).toList();
  }

  private static List<String> bestFirst(NeighborQueue queue) {
    List<String> ids = new ArrayList<>();
    while (queue.size() > 0) {
      ids.add(Integer.toString(queue.pop()));
    }
    return ids.reversed();
  }
}
