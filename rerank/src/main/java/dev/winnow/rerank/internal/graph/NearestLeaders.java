package dev.winnow.rerank.internal.graph;

import java.util.Arrays;

/**
 * For each of some members, its few nearest among some leaders. Members may be filled in parallel.
 */
final class NearestLeaders {
  /** More leaders cost more for each member than another level of splitting does. */
  static final int MAX_LEADERS = 512;

  private final int[] members;
  private final int leaders;
  private final int fanout;
  private final short[] chosen;

  NearestLeaders(int[] members, int leaders, int fanout) {
    this.members = members;
    this.leaders = leaders;
    this.fanout = Math.min(fanout, leaders);
    this.chosen = new short[Math.multiplyExact(members.length, this.fanout)];
  }

  int leaders() {
    return leaders;
  }

  int fanout() {
    return fanout;
  }

  /**
   * Chooses for the member at {@code index}, from its distance to each leader.
   *
   * @param best scratch, with room for the fanout
   */
  void choose(int index, float[] distances, float[] best) {
    int first = index * fanout;
    Arrays.fill(best, Float.POSITIVE_INFINITY);
    float worst = Float.POSITIVE_INFINITY;
    for (int leader = 0; leader < leaders; leader++) {
      float distance = distances[leader];
      if (distance < worst) {
        int place = fanout - 1;
        for (; place > 0 && best[place - 1] > distance; place--) {
          best[place] = best[place - 1];
          chosen[first + place] = chosen[first + place - 1];
        }
        best[place] = distance;
        chosen[first + place] = (short) leader;
        worst = best[fanout - 1];
      }
    }
  }

  /** For each leader in a range, the members that have it among their {@code ranks} nearest. */
  int[][] groups(int from, int to, int ranks) {
    int[] sizes = new int[leaders];
    for (int first = 0; first < chosen.length; first += fanout) {
      for (int rank = 0; rank < ranks; rank++) {
        sizes[chosen[first + rank]]++;
      }
    }
    int[][] groups = new int[to - from][];
    Arrays.setAll(groups, group -> new int[sizes[from + group]]);
    for (int index = members.length - 1; index >= 0; index--) {
      for (int rank = 0; rank < ranks; rank++) {
        int leader = chosen[index * fanout + rank];
        if (leader >= from && leader < to) {
          groups[leader - from][--sizes[leader]] = members[index];
        }
      }
    }
    return groups;
  }

  /** Each member with its nearest leader only. */
  int[][] disjointGroups() {
    return groups(0, leaders, 1);
  }
}
