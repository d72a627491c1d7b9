package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.simd.WalkLoops;
import java.util.Arrays;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Hands a segment's slots to a scan, block by block. For one use.
 *
 * <p>The cells nearest to the query come first. They raise the threshold nearly to where it will
 * end, so that most other codes can be screened out. The rest go in slot order, which reads memory
 * forwards.
 */
final class ScanOrder {
  // A block is handed over once it has this many slots. Near ones are short, since the threshold
  // rises only between blocks. Far ones are long, since so few of their codes need more work.
  private static final int NEAR_BLOCK = 128;
  private static final int FAR_BLOCK = 768;

  /** One cell in this many is near. More would break up the forward pass for little gain. */
  private static final int CELLS_PER_NEAR_CELL = 16;

  interface Scanner {
    /** Takes a block of {@code count} slots, which is {@code far} if the near cells are done. */
    void scan(int count, boolean far);
  }

  private final @Nullable FixedBitSet wanted;
  private final int[] block;
  private final Scanner scanner;
  private final double share;
  private int count;

  /**
   * @param wanted the slots to hand over, or null for all
   * @param share the share of the slots that is wanted
   * @param block receives each block. It has room for a {@link Workspace#BATCH} and {@link
   *     WalkLoops#SLACK}
   */
  ScanOrder(@Nullable FixedBitSet wanted, double share, int[] block, Scanner scanner) {
    this.wanted = wanted;
    this.block = block;
    this.scanner = scanner;
    this.share = share;
  }

  /**
   * @param centerScores for each cell, or null to treat all as near
   */
  void run(int[] cellStarts, float @Nullable [] centerScores) {
    if (centerScores == null) {
      add(0, cellStarts[cellStarts.length - 1], false);
      flush(false);
      return;
    }
    int[] near = nearCells(centerScores);
    for (int cell : near) {
      add(cellStarts[cell], cellStarts[cell + 1], false);
    }
    flush(false);
    int from = 0;
    for (int cell : near) {
      add(from, cellStarts[cell], true);
      from = cellStarts[cell + 1];
    }
    add(from, cellStarts[cellStarts.length - 1], true);
    flush(true);
  }

  /** In ascending order. */
  private static int[] nearCells(float[] scores) {
    Threshold least = new Threshold(Math.ceilDiv(scores.length, CELLS_PER_NEAR_CELL));
    for (float score : scores) {
      least.offer(score);
    }
    int[] cells = new int[scores.length];
    int count = 0;
    for (int cell = 0; cell < scores.length; cell++) {
      cells[count] = cell;
      count += scores[cell] >= least.value() ? 1 : 0;
    }
    return Arrays.copyOf(cells, count);
  }

  private void add(int from, int to, boolean far) {
    int enough = far ? FAR_BLOCK : NEAR_BLOCK;
    int stretch = (int) Math.min(enough / share, Workspace.BATCH - enough);
    for (int first = from; first < to; first += stretch) {
      int size = Math.min(stretch, to - first);
      if (wanted == null) {
        for (int i = 0; i < size; i++) {
          block[count + i] = first + i;
        }
        count += size;
      } else {
        count = WalkLoops.appendMembers(wanted, first, first + size, block, count);
      }
      if (count >= enough) {
        flush(far);
      }
    }
  }

  private void flush(boolean far) {
    if (count > 0) {
      scanner.scan(count, far);
    }
    count = 0;
  }
}
