package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.apache.lucene.util.ArrayUtil;

/**
 * Multiplies a four-bit query by codes that a {@link Grid} wrote, in bulk and where they lie. For
 * one thread.
 */
public final class BitScorer {
  private static final int CACHE_LINE_BYTES = 64;

  private final MemorySegment codes;
  private final int codeBytes;
  private final int bits;
  private final int words;
  private final long[] planes;
  private float queryScale;

  // For each code of a call: where its next plane is, its scale and offset, and its distances.
  private long[] places = new long[0];
  private long[] factors = new long[0];
  private int[] distances = new int[0];
  private int[] planeDistances = new int[0];

  /** Keeps the loads of {@link #touch} from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private int touched;

  /** {@code codes} end in {@link BitPlanes#OVERREAD_BYTES} of padding. */
  public BitScorer(MemorySegment codes, int codeBytes, int bits, int words) {
    this.codes = codes;
    this.codeBytes = codeBytes;
    this.bits = bits;
    this.words = words;
    this.planes = new long[BitPlanes.queryLength(words)];
  }

  /** Makes the query what {@code grid} has just rounded to four bits. */
  public void aim(Grid grid) {
    System.arraycopy(grid.planes(), 0, planes, 0, planes.length);
    queryScale = grid.scale();
  }

  /** Makes the query a stored four-bit code, and returns that code's offset. */
  public float aim(MemorySegment fourBitCodes, long start) {
    long at = start;
    for (int plane = 0; plane < BitPlanes.QUERY_BITS; plane++) {
      for (int word = 0; word < words; word++, at += Long.BYTES) {
        planes[BitPlanes.queryIndex(plane, word)] = fourBitCodes.get(Simd.LONG, at);
      }
    }
    queryScale = fourBitCodes.get(Simd.FLOAT, at);
    return fourBitCodes.get(Simd.FLOAT, at + Float.BYTES);
  }

  /** The inner products of the query and the codes in the first {@code count} slots. */
  public void multiply(int[] slots, int count, float[] products) {
    if (places.length < count) {
      places = new long[ArrayUtil.oversize(count, Long.BYTES)];
      factors = new long[places.length];
      distances = new int[places.length];
      planeDistances = new int[places.length];
    }
    touch(slots, count);
    BitPlanes.distances(planes, codes, places, count, words, distances);
    for (int plane = 1; plane < bits; plane++) {
      for (int i = 0; i < count; i++) {
        places[i] += (long) words * Long.BYTES;
      }
      BitPlanes.distances(planes, codes, places, count, words, planeDistances);
      for (int i = 0; i < count; i++) {
        distances[i] += planeDistances[i] << plane;
      }
    }
    int bestProduct = words * Long.SIZE * ((1 << bits) - 1) * ((1 << BitPlanes.QUERY_BITS) - 1);
    for (int i = 0; i < count; i++) {
      products[i] = (bestProduct - 2 * distances[i]) * queryScale * scale(i);
    }
  }

  /**
   * Reads each code's start, middle and factors in a loop with little else in it, so that the cache
   * misses overlap instead of being met one code at a time.
   */
  private void touch(int[] slots, int count) {
    int planeBytes = bits * words * Long.BYTES;
    long middle = Math.min(CACHE_LINE_BYTES, planeBytes);
    int sum = 0;
    for (int i = 0; i < count; i++) {
      long at = (long) slots[i] * codeBytes;
      places[i] = at;
      factors[i] = codes.get(Simd.LONG, at + planeBytes);
      sum += codes.get(ValueLayout.JAVA_BYTE, at) + codes.get(ValueLayout.JAVA_BYTE, at + middle);
    }
    touched = sum;
  }

  /** The scale of the {@code i}th code of the last call. */
  float scale(int i) {
    return Float.intBitsToFloat((int) factors[i]);
  }

  /** The offset of the {@code i}th code of the last call. */
  public float offset(int i) {
    return Float.intBitsToFloat((int) (factors[i] >>> Integer.SIZE));
  }
}
