package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.CodeKernel;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;

/**
 * Multiplies a rounded query by codes that a {@link Grid} wrote, in bulk and where they lie. For
 * one thread.
 */
final class BitScorer {
  private final MemorySegment codes;
  private final int codeBytes;
  private final int levelBytes;
  private final CodeKernel query;
  private final int bestProduct;
  private final float queryScale;

  /**
   * For a query that is {@code queryScale} times some whole numbers.
   *
   * @param codes end in {@link CodeKernel#OVERREAD_BYTES} of padding
   */
  BitScorer(
      MemorySegment codes,
      int codeBytes,
      int bits,
      Packing packing,
      float[] query,
      float queryScale) {
    this.codes = codes;
    this.codeBytes = codeBytes;
    this.levelBytes = bits * query.length / Byte.SIZE;
    this.query = packing.kernel(query, bits);
    this.bestProduct = this.query.bestProduct();
    this.queryScale = queryScale;
  }

  /**
   * Compares the query with a batch's codes, and reads their factors and the four bytes after
   * those, which in a segment are the code's cell.
   */
  void read(Estimates batch, int count) {
    batch.touched = CacheLines.touch(codes, codeBytes, batch.slots, count, batch.starts);
    loadFactors(batch, count);
    compare(batch, count);
  }

  private void loadFactors(Estimates batch, int count) {
    long[] starts = batch.starts;
    float[] scales = batch.scales;
    float[] offsets = batch.offsets;
    int[] cells = batch.cells;
    for (int i = 0; i < count; i++) {
      long at = starts[i] + levelBytes;
      long factors = codes.get(Simd.LONG, at);
      scales[i] = Float.intBitsToFloat((int) factors);
      offsets[i] = Float.intBitsToFloat((int) (factors >>> Integer.SIZE));
      cells[i] = codes.get(Simd.INT, at + Long.BYTES);
    }
  }

  /** Compares the query with codes that any scorer has {@linkplain #read read}. */
  void compare(Estimates batch, int count) {
    query.distances(codes, batch.starts, count, batch.distances);
  }

  /** The inner product of the query and the {@code i}th code that was compared. */
  float product(Estimates batch, int i) {
    return (bestProduct - 2 * batch.distances[i]) * queryScale * batch.scales[i];
  }
}
