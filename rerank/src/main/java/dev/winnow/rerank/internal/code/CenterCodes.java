package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.CodeKernel;
import dev.winnow.rerank.internal.simd.Nibbles;
import dev.winnow.rerank.internal.simd.Simd;
import dev.winnow.rerank.os.HugePages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Four-bit codes of a segment's centers, made when it is opened. In a large segment a walk meets a
 * new cell every few visits, and a stored center is sixteen times the size of a one-bit code.
 *
 * <p>A code's offset is its center's squared length. In place of a cell's number it has the {@link
 * BitQuantizer#scaleOfCell scale} of the cell's own codes.
 */
public final class CenterCodes {
  private static final int BITS = 4;

  private final MemorySegment codes;
  private final int words;

  CenterCodes(
      BitQuantizer quantizer, MemorySegment centers, MemorySegment heads, int[] cellStarts) {
    words = quantizer.words();
    int cells = cellStarts.length - 1;
    codes =
        HugePages.allocate(
            (long) cells * codeBytes(words) + CodeKernel.OVERREAD_BYTES, Arena.ofAuto());
    Grid grid = new Grid(words * Long.SIZE);
    for (int cell = 0; cell < cells; cell++) {
      grid.round(quantizer.center(centers, cell), BITS);
      long end = grid.write(Packing.NIBBLES, codes, (long) cell * codeBytes(words), grid.squares());
      codes.set(
          Simd.FLOAT, end, quantizer.scaleOfCell(heads, cellStarts[cell], cellStarts[cell + 1]));
    }
  }

  /** Whole cache lines, so that no load of the kernel straddles two. */
  static int codeBytes(int words) {
    int bytes = BITS * words * Long.BYTES + BitQuantizer.FACTOR_BYTES;
    return Math.ceilDiv(bytes, CacheLines.LINE_BYTES) * CacheLines.LINE_BYTES;
  }

  /** A scorer for a query that is {@code scale} times some whole numbers. */
  BitScorer scorer(float[] query, float scale) {
    return new BitScorer(
        codes, codeBytes(words), BITS * words * Long.BYTES, Nibbles.of(query), scale);
  }

  /** The scale of the cell whose center's code starts there, in what {@link #scorer} gave. */
  static float scaleOfCell(BitScorer centers, long start) {
    return Float.intBitsToFloat(centers.cell(start));
  }

  /** Times a center code's scale, the standard error of its product with a query. */
  static float errorPerScale(float queryLength, float queryError) {
    return Grid.typicalLevel(BITS)
        * (float)
            Math.sqrt(Grid.distortion(BITS) * queryLength * queryLength + queryError * queryError);
  }
}
