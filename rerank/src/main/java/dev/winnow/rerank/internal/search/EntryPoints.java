package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.graph.Scored;
import dev.winnow.rerank.internal.segment.FieldLayout;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import java.util.Arrays;

/**
 * Where a walk starts. A descent from one entry point can end in the wrong cluster and never leave
 * it. Each cell has an entry code instead; those cover every cluster, and are few enough to scan.
 *
 * @param count the slots to start from, which are at the front of the batch
 * @param visits the codes or centers that it took to choose them
 */
record EntryPoints(int count, int visits) {
  /** With more cells than this, they are sampled first. Cells that are side by side are near. */
  private static final int MAX_SAMPLED_CELLS = 1024;

  /** Entry codes are rough, so a walk starts in this many cells. */
  private static final int CELLS = 8;

  private static final int SLOTS_PER_CELL = 8;

  /**
   * With no more cells than this for each place in the beam, measuring all centers at once costs
   * less than scoring their entry codes and then measuring those that the walk meets.
   */
  private static final int CELLS_PER_PLACE = 32;

  /**
   * @param width this segment's share of the beam
   */
  static EntryPoints find(SegmentVectors vectors, Probe probe, Estimates batch, double width) {
    FieldLayout layout = vectors.layout();
    int first = layout.size();
    int cells = layout.cells();
    long[] best = new long[CELLS];
    Arrays.fill(best, Scored.pack(Float.NEGATIVE_INFINITY, first));
    boolean areFew = cells <= Math.min(MAX_SAMPLED_CELLS, CELLS_PER_PLACE * width);
    int visits = cells;
    float[] centers = areFew ? probe.scoreCenters(batch) : null;
    if (centers != null) {
      keepBest(centers, cells, first, 1, best);
    } else {
      visits = sample(probe, batch, first, first + cells, best);
    }

    int[] starts = layout.cellStarts();
    int count = 0;
    for (long code : best) {
      int cell = Scored.id(code) - first;
      int size = starts[cell + 1] - starts[cell];
      int taken = Math.min(size, SLOTS_PER_CELL);
      for (int i = 0; i < taken; i++) {
        batch.slots[count++] =
            layout.copies().leader(starts[cell] + (int) ((long) i * size / taken));
      }
    }
    int[] longest = vectors.longestSlots();
    System.arraycopy(longest, 0, batch.slots, count, longest.length);
    return new EntryPoints(count + longest.length, visits);
  }

  /** Finds the best of a range of entry codes, and returns how many it scored. */
  private static int sample(Probe probe, Estimates batch, int first, int end, long[] best) {
    int stride = Math.ceilDiv(end - first, MAX_SAMPLED_CELLS);
    int visits = offer(probe, batch, first, end, stride, best);
    if (stride > 1) {
      for (long sampled : best.clone()) {
        int code = Scored.id(sampled);
        visits += offer(probe, batch, code + 1, Math.min(end, code + stride), 1, best);
      }
    }
    return visits;
  }

  private static int offer(
      Probe probe, Estimates batch, int from, int to, int stride, long[] best) {
    int count = Math.min(Math.ceilDiv(to - from, stride), Workspace.BATCH);
    for (int i = 0; i < count; i++) {
      batch.slots[i] = from + i * stride;
    }
    probe.estimate(batch, count, Float.NEGATIVE_INFINITY);
    keepBest(batch.scores, count, from, stride, best);
    return count;
  }

  /** Keeps the best of the entry codes that have these scores in {@code best}, best first. */
  private static void keepBest(float[] scores, int count, int from, int stride, long[] best) {
    float worst = Scored.score(best[CELLS - 1]);
    for (int i = 0; i < count; i++) {
      if (scores[i] > worst) {
        long code = Scored.pack(scores[i], from + i * stride);
        int at = CELLS - 1;
        for (; at > 0 && best[at - 1] < code; at--) {
          best[at] = best[at - 1];
        }
        best[at] = code;
        worst = Scored.score(best[CELLS - 1]);
      }
    }
  }
}
