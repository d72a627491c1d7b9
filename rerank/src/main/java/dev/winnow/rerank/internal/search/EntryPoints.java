package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.graph.Copies;
import dev.winnow.rerank.internal.graph.Scored;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.util.Arrays;

/**
 * Where a walk starts, and how many codes it took to decide that.
 *
 * <p>A descent from one entry point can end in the wrong cluster and never leave it. The cells'
 * signs cover every cluster, and are few enough to be scanned.
 */
@SuppressWarnings("ArrayRecordComponent")
record EntryPoints(int[] slots, int visits) {
  /** With more cells than this, signs are sampled first. Cells that are side by side are near. */
  private static final int MAX_SIGNS = 2048;

  /** The signs are rough, so a walk starts in this many cells. */
  private static final int CELLS = 8;

  private static final int SLOTS_PER_CELL = 8;

  private static final int BLOCK = 128;

  static EntryPoints find(FieldLayout layout, Probe probe) {
    Copies copies = layout.copies();
    int[] starts = layout.cellStarts();
    int firstSign = layout.size();
    int end = firstSign + layout.cells();
    int stride = Math.ceilDiv(layout.cells(), MAX_SIGNS);
    Beam best = new Beam(CELLS);
    int visits = offer(probe, firstSign, end, stride, best);
    if (stride > 1) {
      for (long sampled : best.ranked()) {
        int sign = Scored.id(sampled);
        visits += offer(probe, sign + 1, Math.min(end, sign + stride), 1, best);
      }
    }
    int[] slots = new int[CELLS * SLOTS_PER_CELL];
    int count = 0;
    long[] ranked = best.ranked();
    for (int rank = ranked.length - 1; rank >= 0; rank--) {
      int cell = Scored.id(ranked[rank]) - firstSign;
      int size = starts[cell + 1] - starts[cell];
      int taken = Math.min(size, SLOTS_PER_CELL);
      for (int i = 0; i < taken; i++) {
        slots[count++] = copies.leader(starts[cell] + (int) ((long) i * size / taken));
      }
    }
    return new EntryPoints(Arrays.copyOf(slots, count), visits);
  }

  private static int offer(Probe probe, int from, int to, int stride, Beam best) {
    int total = Math.ceilDiv(to - from, stride);
    int[] signs = new int[Math.min(total, BLOCK)];
    Estimates estimates = new Estimates(signs.length);
    for (int first = 0; first < total; first += BLOCK) {
      int count = Math.min(BLOCK, total - first);
      for (int i = 0; i < count; i++) {
        signs[i] = from + (first + i) * stride;
      }
      probe.estimate(signs, count, estimates);
      for (int i = 0; i < count; i++) {
        if (estimates.scores()[i] > best.floor()) {
          best.offer(estimates.scores()[i], signs[i]);
        }
      }
    }
    return total;
  }
}
