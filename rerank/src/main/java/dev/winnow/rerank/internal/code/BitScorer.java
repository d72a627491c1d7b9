package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.CodeKernel;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;

/**
 * Multiplies a rounded query by codes that a {@link Grid} wrote, in bulk and where they lie. For
 * one thread.
 */
sealed class BitScorer permits SplitScorer {
  final MemorySegment codes;
  private final int codeBytes;
  private final int levelBytes;
  private final CodeKernel query;
  private final float queryScale;

  /**
   * For a query that is {@code queryScale} times the kernel's whole numbers.
   *
   * @param codes end in {@link CodeKernel#OVERREAD_BYTES} of padding
   * @param levelBytes where in a code its factors start
   */
  BitScorer(
      MemorySegment codes, int codeBytes, int levelBytes, CodeKernel query, float queryScale) {
    this.codes = codes;
    this.codeBytes = codeBytes;
    this.levelBytes = levelBytes;
    this.query = query;
    this.queryScale = queryScale;
  }

  /** Gives a batch its codes' inner products with the query, before their own scales. */
  void read(Estimates batch, int count) {
    readHeads(batch, count);
  }

  /** The same from the codes' heads alone, which are the whole codes unless those are split. */
  final void readHeads(Estimates batch, int count) {
    batch.touched = CacheLines.touch(codes, codeBytes, batch.slots, count, batch.starts);
    query.distances(codes, batch.starts, count, batch.distances);
    int best = query.bestProduct();
    int[] distances = batch.distances;
    float[] products = batch.products;
    for (int i = 0; i < count; i++) {
      products[i] = (best - 2 * distances[i]) * queryScale;
    }
  }

  // A code's factors. Reading a batch leaves where its codes start in Estimates.starts.

  final float scale(long start) {
    return codes.get(Simd.FLOAT, start + levelBytes);
  }

  final float offset(long start) {
    return codes.get(Simd.FLOAT, start + levelBytes + Float.BYTES);
  }

  /** The number of its cell, but see {@link CenterCodes}. */
  final int cell(long start) {
    return codes.get(Simd.INT, start + levelBytes + 2 * Float.BYTES);
  }
}
