package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.code.Probe;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.apache.lucene.store.DataInput;

/**
 * The levels of an HNSW graph as format version 1 stores them: {@link FixedRows} of {@code 2 *
 * maxConn} on level 0 and {@code maxConn} above, lowest level first.
 *
 * @param size the number of rows on level 0
 * @param upperNodes the nodes of level 1, 2 and so on, each in ascending order
 * @param entry a node of the top level
 */
@SuppressWarnings("ArrayRecordComponent")
public record Hierarchy(int size, int maxConn, int[][] upperNodes, int entry) {
  /** Where a descent ended, and how many codes it scored. */
  public record Landing(int node, int visits) {}

  public static Hierarchy read(DataInput in, int size) throws IOException {
    int maxConn = in.readVInt();
    int entry = in.readVInt();
    int[][] upperNodes = new int[in.readVInt()][];
    for (int level = 0; level < upperNodes.length; level++) {
      upperNodes[level] = SortedInts.read(in);
    }
    return new Hierarchy(size, maxConn, upperNodes, entry);
  }

  public long linkBytes() {
    return start(upperNodes.length + 1);
  }

  public Links bottom(MemorySegment links) {
    return new FixedRows(links, 2 * maxConn);
  }

  /**
   * Goes greedily down from the entry, to a node other than {@code hidden} to walk level 0 from.
   */
  public Landing descend(MemorySegment links, Probe probe, int hidden) {
    int[] nodes = new int[maxConn];
    Estimates estimates = new Estimates(maxConn);
    nodes[0] = entry;
    probe.estimate(nodes, 1, estimates);
    float bestScore = entry == hidden ? Float.NEGATIVE_INFINITY : estimates.scores()[0];
    int best = entry;
    int visits = 0;
    int level = upperNodes.length;
    while (level > 0) {
      int before = best;
      int row = Arrays.binarySearch(upperNodes[level - 1], best);
      int count = new FixedRows(links.asSlice(start(level)), maxConn).append(row, nodes, 0);
      probe.estimate(nodes, count, estimates);
      visits += count;
      for (int i = 0; i < count; i++) {
        if (estimates.scores()[i] > bestScore && nodes[i] != hidden) {
          bestScore = estimates.scores()[i];
          best = nodes[i];
        }
      }
      if (best == before) {
        level--;
      }
    }
    return new Landing(best, visits);
  }

  /** The offset of a level above the lowest. */
  private long start(int level) {
    long rows = 2L * size;
    for (int below = 1; below < level; below++) {
      rows += upperNodes[below - 1].length;
    }
    return rows * maxConn * Integer.BYTES;
  }
}
