package dev.winnow.rerank.internal.build;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Finds <em>knots</em>: clusters so tight that, seen from the sketches' common center, their
 * members all look alike. Filled-in forms and near-copies make them.
 */
final class Knots {
  /** A walk gets through a smaller cluster quickly, however poor its links are. */
  private static final int MIN_SIZE = 64;

  private static final int PROBES = 9;

  private Knots() {}

  /** The members of each knot, in ascending order. */
  static List<int[]> find(Sketches sketches, List<int[]> cells, BuildThreads workers)
      throws IOException {
    Sketches.Ruler ruler = sketches.newFineRuler();
    List<List<int[]>> knots = new ArrayList<>();
    int[] seeds = new int[cells.size()];
    float[] scores = new float[Math.max(PROBES, cells.size())];
    for (int[] cell : cells) {
      workers.checkAborted();
      int member = memberIfBlurred(sketches, ruler, cell, scores);
      if (member < 0) {
        continue;
      }
      ruler.from(member).score(seeds, knots.size(), scores);
      int knot = 0;
      while (knot < knots.size() && !sketches.blurs(member, scores[knot])) {
        knot++;
      }
      if (knot == knots.size()) {
        seeds[knot] = member;
        knots.add(new ArrayList<>());
      }
      knots.get(knot).add(cell);
    }
    return knots.stream()
        .map(knot -> knot.stream().flatMapToInt(Arrays::stream).sorted().toArray())
        // A knot of nearly everything would get the same center again.
        .filter(knot -> knot.length >= MIN_SIZE && !Partition.isStuck(knot.length, sketches.size()))
        .toList();
  }

  /** A member from which most of the cell looks alike, or -1. */
  private static int memberIfBlurred(
      Sketches sketches, Sketches.Ruler ruler, int[] cell, float[] scores) {
    int[] probes = Partition.sample(cell, Math.min(PROBES, cell.length));
    for (int member : probes) {
      ruler.from(member).score(probes, probes.length, scores);
      Arrays.sort(scores, 0, probes.length);
      if (sketches.blurs(member, scores[(probes.length - 1) / 2])) {
        return member;
      }
    }
    return -1;
  }
}
