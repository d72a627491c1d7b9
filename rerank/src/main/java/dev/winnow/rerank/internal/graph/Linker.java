package dev.winnow.rerank.internal.graph;

import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.IntPredicate;

/**
 * Links each node to near ones, without searching a graph.
 *
 * <p>Inserting nodes one by one costs a walk each, and a cache miss at each step. Here nodes are
 * split into small overlapping {@link Leaves} instead, where comparing all pairs is cheap. Two near
 * nodes are likely to share at least one leaf. Leaves are independent, so threads scale.
 *
 * <pre>
 *   nodes → groups, 10 for each → leaves, 2 in each group → pools → chosen links → links back
 * </pre>
 */
final class Linker {
  private static final int LEAF_FANOUT = 2;

  /** Groups overlap, so the members of all would take several times the heap that the nodes do. */
  private static final int GROUPS_AT_ONCE = 64;

  private final Sketches sketches;
  private final Partition partition;
  private final int maxLinks;
  private final IntPredicate heldOut;
  private final BuildThreads workers;

  /** The nodes cell by cell, so that one node finds its neighbours cached by those before it. */
  private final int[] nodes;

  Linker(
      Sketches sketches,
      Partition partition,
      int maxLinks,
      IntPredicate heldOut,
      BuildThreads workers) {
    this.heldOut = heldOut;
    this.sketches = sketches;
    this.partition = partition;
    this.maxLinks = maxLinks;
    this.workers = workers;
    this.nodes = partition.cells().stream().flatMapToInt(Arrays::stream).toArray();
  }

  /**
   * Returns rows of up to {@code maxLinks}, nearest first, with room to spare.
   *
   * @param pools empty ones, whose memory the rows take over
   * @param perLeaf how many neighbours a node keeps from each leaf
   */
  FixedRows link(Pools pools, int perLeaf) throws IOException {
    fill(pools, perLeaf);
    FixedRows rows = pools.asRows();
    short[] chosen = new short[sketches.size()];
    workers.forEach(
        nodes,
        () -> {
          NeighborChooser chooser = new NeighborChooser(sketches, heldOut, pools.capacity());
          int[] row = new int[pools.capacity()];
          return node -> {
            chosen[node] = (short) chooser.choose(node, row, pools.get(node, row), maxLinks);
            rows.set(node, row, chosen[node]);
          };
        });
    linkBack(rows, chosen);
    return rows;
  }

  private void fill(Pools pools, int perLeaf) throws IOException {
    // Where sketches are exact enough, every leaf offers the same few. So each node also gets a
    // longer list from its own cell.
    workers.run(
        partition.cells().size(),
        () -> {
          Leaves leaves = new Leaves(sketches, pools, maxLinks / 2, workers);
          return cell -> leaves.search(partition.cells().get(cell), 1);
        });
    NearestLeaders nearest = partition.nearest();
    // With few groups a node meets few leaves, and must keep more from each to fill its pool.
    int neighbors = Math.max(perLeaf, pools.capacity() / (nearest.fanout() * LEAF_FANOUT));
    for (int from = 0; from < nearest.leaders(); from += GROUPS_AT_ONCE) {
      int to = Math.min(nearest.leaders(), from + GROUPS_AT_ONCE);
      int[][] groups = nearest.groups(from, to, nearest.fanout());
      Arrays.sort(groups, Comparator.comparingInt(group -> -group.length));
      workers.run(
          groups.length,
          () -> {
            Leaves leaves = new Leaves(sketches, pools, neighbors, workers);
            return group -> leaves.search(groups[group], LEAF_FANOUT);
          });
    }
  }

  /** Adds the reverse of each chosen link, and chooses again where that makes too many. */
  private void linkBack(FixedRows rows, short[] chosen) throws IOException {
    int[] own = new int[rows.maxLinks()];
    workers
        .alone()
        .forEach(
            nodes,
            () ->
                node -> {
                  rows.append(node, own, 0);
                  for (int i = 0; i < chosen[node]; i++) {
                    rows.link(own[i], node);
                  }
                });
    workers.forEach(
        nodes,
        () -> {
          NeighborChooser chooser = new NeighborChooser(sketches, heldOut, rows.maxLinks());
          int[] row = new int[rows.maxLinks()];
          return node -> {
            int count = rows.append(node, row, 0);
            if (count > maxLinks) {
              rows.set(node, row, chooser.choose(node, row, count, maxLinks));
            }
          };
        });
  }
}
