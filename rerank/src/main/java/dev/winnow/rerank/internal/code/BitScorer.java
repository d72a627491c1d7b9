package dev.winnow.rerank.internal.code;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.internal.simd.Signs;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;
import org.apache.lucene.util.ArrayUtil;

/**
 * Multiplies a four-bit query by codes that a {@link Grid} wrote, in bulk and where they lie. For
 * one thread.
 */
public final class BitScorer {
  private static final int CACHE_LINE_BYTES = 64;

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
   * Reads the factors of the codes in these slots into {@code batch}, with the four bytes after
   * them, which in a segment are the code's cell.
   */
  public void load(int[] slots, int count, Estimates batch) {
    batch.touched = touch(slots, count);
    loadFactors(slots, count, batch);
  }

  /** Counts the signs in which the query differs from each code, and then {@link #load}s them. */
  void compareSigns(Signs signs, Estimates batch, int count) {
    int[] slots = batch.slots;
    // The processor fetches ahead by itself through codes that lie in a row.
    if (count > 0 && slots[count - 1] - slots[0] != count - 1) {
      batch.touched = touch(slots, count);
    }
    int topPlane = planeBytes - words * Long.BYTES;
    for (int i = 0; i < count; i++) {
      batch.starts[i] = (long) slots[i] * codeBytes + topPlane;
    }
    signs.differences(codes, batch.starts, count, batch.distances);
    loadFactors(slots, count, batch);
  }

  private void loadFactors(int[] slots, int count, Estimates batch) {
    long[] starts = batch.starts;
    float[] scales = batch.scales;
    float[] offsets = batch.offsets;
    int[] cells = batch.cells;
    for (int i = 0; i < count; i++) {
      long at = (long) slots[i] * codeBytes;
      starts[i] = at;
      long factors = codes.get(Simd.LONG, at + planeBytes);
      scales[i] = Float.intBitsToFloat((int) factors);
      offsets[i] = Float.intBitsToFloat((int) (factors >>> Integer.SIZE));
      cells[i] = codes.get(Simd.INT, at + planeBytes + Long.BYTES);
    }
  }

  /**
   * Brings codes into the cache. The less a loop holds, the more of its misses overlap. Only wide
   * codes, such as those of centers, need more than the first loop.
   */
  private int touch(int[] slots, int count) {
    int sum = 0;
    long last = codeBytes - 1L;
    long second = Math.min(CACHE_LINE_BYTES, last);
    long third = Math.min(2 * CACHE_LINE_BYTES, last);
    for (int i = 0; i < count; i++) {
      long at = (long) slots[i] * codeBytes;
      sum +=
          codes.get(JAVA_BYTE, at)
              + codes.get(JAVA_BYTE, at + second)
              + codes.get(JAVA_BYTE, at + third);
    }
    for (long line = 3 * CACHE_LINE_BYTES; line < last; line += CACHE_LINE_BYTES) {
      for (int i = 0; i < count; i++) {
        sum += codes.get(JAVA_BYTE, (long) slots[i] * codeBytes + line);
      }
    }
    return sum;
  }

  /** Compares the query with the codes that were {@linkplain #load loaded}. */
  public void compare(Estimates batch, int count) {
    query.distances(codes, batch.starts, count, batch.distances);
  }

  /** The same, by {@link BitPlanes#distancesForBuilding}. */
  public void compareForBuilding(Estimates batch, int count) {
    query.distancesForBuilding(codes, batch.starts, count, batch.distances);
  }

  /** The inner product of the query and the {@code i}th code that was compared. */
  public float product(Estimates batch, int i) {
    return (bestProduct - 2 * batch.distances[i]) * queryScale * batch.scales[i];
  }
}
