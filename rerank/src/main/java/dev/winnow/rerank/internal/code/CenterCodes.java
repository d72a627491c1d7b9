package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.os.HugePages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Four-bit codes of a segment's centers, made when it is opened. In a large segment a walk meets a
 * new cell every few visits, and a stored center is sixteen times the size of a one-bit code.
 */
public final class CenterCodes {
  private static final int BITS = BitPlanes.QUERY_BITS;

  private final MemorySegment codes;
  private final int words;

  /** Each code's offset is its center's squared length. */
  CenterCodes(BitQuantizer quantizer, MemorySegment centers, Arena arena) {
    words = quantizer.words();
    int cells = (int) (centers.byteSize() / quantizer.centerBytes());
    codes = HugePages.allocate((long) cells * codeBytes(words) + BitPlanes.OVERREAD_BYTES, arena);
    Grid grid = new Grid(words * Long.SIZE);
    for (int cell = 0; cell < cells; cell++) {
      grid.round(quantizer.center(centers, cell), BITS);
      grid.write(codes, (long) cell * codeBytes(words), grid.squares());
    }
  }

  static int codeBytes(int words) {
    return (BITS * words + 1) * Long.BYTES;
  }

  /** A scorer for the query that {@code grid} has just rounded. */
  BitScorer scorer(Grid grid) {
    BitScorer scorer = new BitScorer(codes, codeBytes(words), BITS, words);
    scorer.aim(grid);
    return scorer;
  }

  /** The standard error of a query's product with a center whose code has this scale. */
  static float error(float scale, float queryLength, float queryError) {
    return scale
        * Grid.typicalLevel(BITS)
        * (float)
            Math.sqrt(Grid.distortion(BITS) * queryLength * queryLength + queryError * queryError);
  }
}
