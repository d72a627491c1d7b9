package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;
import org.apache.lucene.util.ArrayUtil;

/**
 * Multiplies a four-bit query by codes that a {@link Grid} wrote, in bulk and where they lie. For
 * one thread.
 */
public final class BitScorer {

  private final MemorySegment codes;
  private final int codeBytes;
  private final int planeBytes;
  private final int words;
  private final BitPlanes query;

  /** The product of a query and a code that agree in every bit. */
  private final int bestProduct;

  private long[] stored = new long[0];
  private float queryScale;

  /** {@code codes} end in {@link BitPlanes#OVERREAD_BYTES} of padding. */
  public BitScorer(MemorySegment codes, int codeBytes, int bits, int words) {
    this.codes = codes;
    this.codeBytes = codeBytes;
    this.planeBytes = bits * words * Long.BYTES;
    this.words = words;
    this.query = new BitPlanes(words, bits);
    this.bestProduct = words * Long.SIZE * ((1 << bits) - 1) * ((1 << BitPlanes.QUERY_BITS) - 1);
  }

  /** Makes the query what {@code grid} has just rounded to four bits. */
  public void aim(Grid grid) {
    query.set(grid.planes());
    queryScale = grid.scale();
  }

  /** Makes the query a stored four-bit code, and returns that code's offset. */
  public float aim(MemorySegment fourBitCodes, long start) {
    int length = BitPlanes.QUERY_BITS * words;
    stored = ArrayUtil.growNoCopy(stored, length);
    MemorySegment.copy(fourBitCodes, Simd.LONG, start, stored, 0, length);
    query.set(stored);
    long factors = start + (long) length * Long.BYTES;
    queryScale = fourBitCodes.get(Simd.FLOAT, factors);
    return fourBitCodes.get(Simd.FLOAT, factors + Float.BYTES);
  }

  /**
   * Compares the query with a batch's codes, and reads their factors and the four bytes after
   * those, which in a segment are the code's cell.
   */
  void read(Estimates batch, int count) {
    locate(batch.slots, count, batch);
    loadFactors(batch, count);
    compare(batch, count);
  }

  /** The same for the codes in {@code slots}, by {@link BitPlanes#distancesForBuilding}. */
  public void readForBuilding(int[] slots, int count, Estimates batch) {
    locate(slots, count, batch);
    loadFactors(batch, count);
    query.distancesForBuilding(codes, batch.starts, count, batch.distances);
  }

  private void locate(int[] slots, int count, Estimates batch) {
    batch.touched = CacheLines.touch(codes, codeBytes, slots, count);
    long[] starts = batch.starts;
    for (int i = 0; i < count; i++) {
      starts[i] = (long) slots[i] * codeBytes;
    }
  }

  private void loadFactors(Estimates batch, int count) {
    long[] starts = batch.starts;
    float[] scales = batch.scales;
    float[] offsets = batch.offsets;
    int[] cells = batch.cells;
    for (int i = 0; i < count; i++) {
      long at = starts[i] + planeBytes;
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
  public float product(Estimates batch, int i) {
    return (bestProduct - 2 * batch.distances[i]) * queryScale * batch.scales[i];
  }
}
