package dev.winnow.rerank.internal.graph;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.lucene.util.FixedBitSet;

/**
 * Builds a segment's graph. The result depends on the vectors only, not on the threads.
 *
 * <p>The {@link Linker} finds near neighbours, which alone would leave each cluster an island. So,
 * as in HNSW, ever smaller random samples are linked among themselves too. Their long links join
 * the same rows, and a search needs no upper levels because it starts in the nearest cells.
 */
public final class GraphBuilder {
  private static final int PER_LEAF = 3;

  /** In a sample a node keeps this many, so that some lie outside its own small cluster. */
  private static final int PER_SAMPLE_LEAF = 16;

  private static final int SAMPLE_RATIO = 16;

  private static final int HELD_OUT_RATIO = 16;

  /** Tight clusters within tight clusters get links of their own down to this depth. */
  private static final int MAX_CLUSTER_DEPTH = 4;

  private final int maxConn;
  private final int fanout;
  private final BuildThreads workers;

  /**
   * @param maxConn half the links that a node may choose
   * @param beamWidth how widely neighbours are looked for; each 10 put a node in one more group
   */
  public GraphBuilder(int maxConn, int beamWidth, BuildThreads workers) {
    this.maxConn = maxConn;
    this.fanout = Math.clamp(beamWidth / 10, 2, 16);
    this.workers = workers;
  }

  /** The most memory that the links of so many nodes take while they are chosen. */
  public static long linkBytes(long nodes, int maxConn) {
    return Pools.bytes(nodes + nodes / SAMPLE_RATIO, poolSize(maxConn));
  }

  /**
   * Whether a link to this document of a segment rules out no other candidate. The graph less that
   * node is then almost the one that would have been built without it, so the node can stand in for
   * a new query. Hiding any other node leaves a hole, and its search misses up to twice as much.
   */
  public static boolean isHeldOut(int doc) {
    return Duplicates.mix(doc, 0) >>> 1 < Long.MAX_VALUE / HELD_OUT_RATIO;
  }

  private static int poolSize(int maxConn) {
    return 2 * maxConn + 8;
  }

  Partition partition(Sketches sketches, int[] nodes) throws IOException {
    return Partition.of(sketches, nodes, fanout, workers);
  }

  /** Links the nodes of {@code partition}, whose sketches are numbered as their vectors are. */
  FixedRows build(Sketcher sketcher, Sketches sketches, Partition partition, Arena arena)
      throws IOException {
    FixedRows rows = link(sketcher, sketches, id -> id, partition, MAX_CLUSTER_DEPTH, arena);
    Reachability.repair(rows, partition.cells(), sketches, workers);
    return rows;
  }

  private FixedRows link(
      Sketcher sketcher,
      Sketches sketches,
      IntUnaryOperator vectorOf,
      Partition partition,
      int clusterDepth,
      Arena arena)
      throws IOException {
    Pools pools = new Pools(sketches.size(), poolSize(maxConn), arena);
    FixedBitSet heldOut = new FixedBitSet(sketches.size());
    IntStream.range(0, sketches.size())
        .filter(node -> isHeldOut(sketcher.doc(vectorOf.applyAsInt(node))))
        .forEach(heldOut::set);
    Linker linker = new Linker(sketches, partition, 2 * maxConn, heldOut::get, workers);
    FixedRows rows = linker.link(pools, PER_LEAF);
    if (clusterDepth > 0) {
      for (int[] cluster : TightClusters.find(sketches, partition.cells(), workers)) {
        int[] vectors = Arrays.stream(cluster).map(vectorOf).toArray();
        try (Sketcher closer = sketcher.fork();
            Arena scratch = workers.newArena()) {
          Sketches sharp = closer.sketch(vectors, true);
          Partition own = partition(sharp, upTo(cluster.length));
          dropLinksWithin(cluster, rows);
          add(link(closer, sharp, i -> vectors[i], own, clusterDepth - 1, scratch), cluster, rows);
        }
      }
    }
    int[] sample =
        partition.cells().stream()
            .flatMapToInt(Arrays::stream)
            .filter(node -> !heldOut.get(node))
            .toArray();
    while (sample.length >= 2 * SAMPLE_RATIO) {
      sample = Partition.sample(sample, sample.length / SAMPLE_RATIO);
      linkSample(sketches, sample, rows);
    }
    return rows;
  }

  private void linkSample(Sketches sketches, int[] sample, FixedRows rows) throws IOException {
    try (Arena scratch = workers.newArena()) {
      Sketches own = sketches.subset(sample, scratch);
      Partition partition = Partition.of(own, upTo(sample.length), 2, workers);
      Pools pools = new Pools(sample.length, poolSize(maxConn), scratch);
      Linker linker = new Linker(own, partition, Math.max(2, maxConn / 2), _ -> false, workers);
      add(linker.link(pools, PER_SAMPLE_LEAF), sample, rows);
    }
  }

  private static void dropLinksWithin(int[] cluster, FixedRows rows) {
    int[] row = new int[rows.maxLinks()];
    for (int node : cluster) {
      int kept = 0;
      for (int i = 0, count = rows.append(node, row, 0); i < count; i++) {
        if (Arrays.binarySearch(cluster, row[i]) < 0) {
          row[kept++] = row[i];
        }
      }
      rows.set(node, row, kept);
    }
  }

  /** Adds links among {@code nodes}, given by their places in it. It leaves room for repairs. */
  private static void add(FixedRows links, int[] nodes, FixedRows rows) {
    int[] row = new int[links.maxLinks()];
    int[] present = new int[rows.maxLinks()];
    for (int place = 0; place < nodes.length; place++) {
      int room = rows.maxLinks() - Reachability.SPARE_LINKS - rows.append(nodes[place], present, 0);
      for (int i = 0, count = Math.min(room, links.append(place, row, 0)); i < count; i++) {
        rows.link(nodes[place], nodes[row[i]]);
      }
    }
  }

  static int[] upTo(int size) {
    return IntStream.range(0, size).toArray();
  }
}
