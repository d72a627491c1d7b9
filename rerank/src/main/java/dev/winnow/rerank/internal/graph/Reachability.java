package dev.winnow.rerank.internal.graph;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.util.FixedBitSet;

/**
 * Joins a graph's islands, so that a walk from any node can reach every other. It spreads over
 * links that go both ways only, and gives each node that this misses such a link to a near one that
 * it has reached.
 */
final class Reachability {
  /**
   * Rows come with this much room. So the last node to be reached can always take one more link.
   */
  static final int SPARE_LINKS = 4;

  /** An island is compared with up to this many reached nodes, which are spread over the graph. */
  private static final int MAX_ADOPTERS = 2048;

  private final FixedRows rows;
  private final Sketches.Ruler ruler;
  private final BuildThreads workers;
  private final FixedBitSet reached;
  private final int[] queue;
  private final int[] row;
  private int queued;

  private Reachability(FixedRows rows, Sketches sketches, BuildThreads workers) {
    this.rows = rows;
    this.ruler = sketches.newRuler();
    this.workers = workers;
    this.reached = new FixedBitSet(sketches.size());
    this.queue = new int[sketches.size()];
    this.row = new int[rows.maxLinks()];
  }

  static void repair(FixedRows rows, List<int[]> cells, Sketches sketches, BuildThreads workers)
      throws IOException {
    Reachability search = new Reachability(rows, sketches, workers);
    for (int[] cell : cells) {
      for (int node : cell) {
        if (!search.reached.get(node)) {
          if (search.queued > 0) {
            search.adopt(node, cell);
          }
          search.spreadFrom(node);
        }
      }
    }
  }

  private void spreadFrom(int start) throws IOException {
    int next = queued;
    reached.set(start);
    queue[queued++] = start;
    while (next < queued) {
      if (next % Partition.CELL_SIZE == 0) {
        workers.checkAborted();
      }
      int node = queue[next++];
      for (int i = rows.append(node, row, 0) - 1; i >= 0; i--) {
        if (!reached.get(row[i]) && rows.links(row[i], node)) {
          reached.set(row[i]);
          queue[queued++] = row[i];
        }
      }
    }
  }

  private void adopt(int orphan, int[] cell) {
    int[] own = Arrays.copyOf(row, rows.append(orphan, row, 0));
    int spread = Math.min(queued, MAX_ADOPTERS);
    if (!linkToNearest(orphan, Arrays.stream(own))
        && !linkToNearest(orphan, Arrays.stream(cell))
        && !linkToNearest(
            orphan,
            IntStream.range(0, spread).map(i -> queue[(int) ((long) i * queued / spread)]))) {
      linkToNearest(orphan, IntStream.of(queue[queued - 1]));
    }
  }

  /** False if none of the candidates has been reached and has room. */
  private boolean linkToNearest(int orphan, IntStream candidates) {
    int[] nodes = candidates.filter(reached::get).toArray();
    float[] scores = new float[nodes.length];
    ruler.from(orphan).score(nodes, nodes.length, scores);
    long[] ranked = new long[nodes.length];
    Arrays.setAll(ranked, i -> Scored.pack(scores[i], nodes[i]));
    Arrays.sort(ranked);
    for (int i = ranked.length - 1; i >= 0; i--) {
      if (rows.link(Scored.id(ranked[i]), orphan)) {
        return rows.link(orphan, Scored.id(ranked[i]));
      }
    }
    return false;
  }
}
