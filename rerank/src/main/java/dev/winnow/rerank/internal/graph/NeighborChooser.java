package dev.winnow.rerank.internal.graph;

import java.util.Arrays;
import java.util.function.IntPredicate;

/** HNSW's rule for choosing links that point in different directions. For one thread. */
final class NeighborChooser {
  /** The rule can leave a node one or two links, too few for a walk on rough estimates. */
  private static final int LEAST_LINKS = 10;

  private final Sketches.Ruler fine;
  private final Sketches.Ruler quick;
  private final IntPredicate heldOut;
  private final long[] ranked;
  private final int[] waiting;
  private final float[] scores;
  private final float[] rivalScores;

  /**
   * @param heldOut the nodes that rule out no others; see {@link GraphBuilder#isHeldOut}
   */
  NeighborChooser(Sketches sketches, IntPredicate heldOut, int maxCandidates) {
    this.heldOut = heldOut;
    this.fine = sketches.newFineRuler();
    this.quick = sketches.newRuler();
    this.ranked = new long[maxCandidates];
    this.waiting = new int[maxCandidates];
    this.scores = new float[maxCandidates];
    this.rivalScores = new float[maxCandidates];
  }

  /**
   * Takes candidates nearest first, passing over any that is nearer to one already taken than to
   * the node itself. If that leaves too few, the nearest of the rest make up the number.
   *
   * @return how many were taken; they are now at the front of {@code candidates}
   */
  int choose(int node, int[] candidates, int count, int most) {
    fine.from(node).score(candidates, count, scores);
    for (int i = 0; i < count; i++) {
      ranked[i] = Scored.pack(scores[i], candidates[i]);
    }
    Arrays.sort(ranked, 0, count);
    for (int i = 0; i < count; i++) {
      waiting[i] = Scored.id(ranked[i]);
      scores[i] = Scored.score(ranked[i]);
    }
    int left = count;
    int taken = 0;
    int lacking = LEAST_LINKS;
    while (left > 0 && taken < most) {
      int best = waiting[--left];
      candidates[taken++] = best;
      if (heldOut.test(best)) {
        continue;
      }
      lacking--;
      quick.from(best).score(waiting, left, rivalScores);
      int kept = 0;
      for (int i = 0; i < left; i++) {
        waiting[kept] = waiting[i];
        scores[kept] = scores[i];
        kept += rivalScores[i] < scores[i] ? 1 : 0;
      }
      left = kept;
    }
    for (int i = count - 1; i >= 0 && lacking > 0 && taken < most; i--) {
      int candidate = Scored.id(ranked[i]);
      if (Arrays.stream(candidates, 0, taken).noneMatch(chosen -> chosen == candidate)) {
        candidates[taken++] = candidate;
        lacking -= heldOut.test(candidate) ? 0 : 1;
      }
    }
    return taken;
  }
}
