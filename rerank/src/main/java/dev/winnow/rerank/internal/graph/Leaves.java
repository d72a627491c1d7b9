package dev.winnow.rerank.internal.graph;

import java.io.IOException;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Splits a group into small overlapping leaves, compares all pairs within each, and offers every
 * member's nearest to the {@link Pools}. For one thread.
 */
final class Leaves {
  /** A leaf's codes and distances stay in the processor's cache. */
  private static final int MAX_LEAF = 384;

  private final Sketches.Block block;
  private final Pools pools;
  private final int neighbors;
  private final BuildThreads workers;
  private final float[] distances = new float[Math.max(MAX_LEAF, NearestLeaders.MAX_LEADERS)];

  /** For each member of a leaf, its nearest so far, and their distances in ascending order. */
  private final int[] nearest;

  private final float[] nearestDistances;
  private final float[] bars = new float[MAX_LEAF];

  /**
   * @param neighbors how many each member keeps from each leaf
   */
  Leaves(Sketches sketches, Pools pools, int neighbors, BuildThreads workers) {
    this.block = sketches.newBlock();
    this.pools = pools;
    this.neighbors = neighbors;
    this.workers = workers;
    this.nearest = new int[MAX_LEAF * neighbors];
    this.nearestDistances = new float[nearest.length];
  }

  /** Puts each member of {@code group} in the leaves of its {@code fanout} nearest leaders. */
  void search(int[] group, int fanout) throws IOException {
    if (group.length <= MAX_LEAF) {
      compareAll(group);
      return;
    }
    // Leaves differ in size, so they aim at half the limit.
    int count =
        Math.min(NearestLeaders.MAX_LEADERS, Math.ceilDiv(group.length, MAX_LEAF / 2) * fanout);
    NearestLeaders leaders = new NearestLeaders(group, count, fanout);
    block.fill(Partition.sample(group, count));
    float[] best = new float[fanout];
    for (int i = 0; i < group.length; i++) {
      if (i % MAX_LEAF == 0) {
        workers.checkAborted();
      }
      block.distances(group[i], count, distances);
      leaders.choose(i, distances, best);
    }
    int[][] parts = leaders.groups(0, count, fanout);
    for (int i = 0; i < count; i++) {
      if (Partition.isStuck(parts[i].length, group.length)) {
        for (int[] leaf : Partition.chunks(shuffled(parts[i], i), MAX_LEAF)) {
          compareAll(leaf);
        }
      } else {
        search(parts[i], 1);
      }
    }
  }

  private static int[] shuffled(int[] ids, long seed) {
    SplittableRandom random = new SplittableRandom(Duplicates.mix(seed, ids.length));
    int[] shuffled = new int[ids.length];
    for (int i = 0; i < ids.length; i++) {
      int other = random.nextInt(i + 1);
      shuffled[i] = shuffled[other];
      shuffled[other] = ids[i];
    }
    return shuffled;
  }

  private void compareAll(int[] leaf) throws IOException {
    workers.checkAborted();
    block.fill(leaf);
    Arrays.fill(nearestDistances, 0, leaf.length * neighbors, Float.POSITIVE_INFINITY);
    Arrays.fill(bars, Float.POSITIVE_INFINITY);
    for (int i = 1; i < leaf.length; i++) {
      block.distances(leaf[i], i, distances);
      float bar = Float.POSITIVE_INFINITY;
      for (int j = 0; j < i; j++) {
        float distance = distances[j];
        if (distance < bar) {
          bar = keep(i, j, distance);
        }
        if (distance < bars[j]) {
          keep(j, i, distance);
        }
      }
    }
    for (int i = 0; i < leaf.length; i++) {
      for (int at = i * neighbors;
          at < i * neighbors + Math.min(neighbors, leaf.length - 1);
          at++) {
        pools.offer(leaf[i], leaf[nearest[at]], nearestDistances[at]);
        pools.offer(leaf[nearest[at]], leaf[i], nearestDistances[at]);
      }
    }
  }

  /** Returns the distance that the member's next neighbour has to beat. */
  private float keep(int member, int other, float distance) {
    int first = member * neighbors;
    int at = first + neighbors - 1;
    for (; at > first && nearestDistances[at - 1] > distance; at--) {
      nearest[at] = nearest[at - 1];
      nearestDistances[at] = nearestDistances[at - 1];
    }
    nearest[at] = other;
    nearestDistances[at] = distance;
    bars[member] = nearestDistances[first + neighbors - 1];
    return bars[member];
  }
}
