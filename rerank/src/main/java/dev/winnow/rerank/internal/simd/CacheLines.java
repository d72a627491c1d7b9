package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;

/**
 * Brings scattered memory into the processor's cache. Java has no prefetch instruction, so it loads
 * a value from each line and sums them, which keeps the compiler from dropping the loads.
 *
 * <p>An addition that waits for its load holds a place in one of the processor's schedulers. If it
 * added integers, the addresses of later loads could not be worked out once that scheduler was
 * full. Floats wait in another one, so about twice as many misses overlap.
 */
public final class CacheLines {
  private static final int LINE_BYTES = 64;

  private CacheLines() {}

  /**
   * Loads some items of an array whose items have {@code bytes} each, which is at least four.
   *
   * @return a number of no meaning, which the caller must store
   */
  public static float touch(MemorySegment array, int bytes, int[] items, int count) {
    long last = (long) bytes - Float.BYTES;
    return last <= 2 * LINE_BYTES
        ? touchThreeLines(array, bytes, items, count, last)
        : touchLinesInFours(array, bytes, items, count, last);
  }

  /** A load that repeats a line takes the place of one that could miss, so this has no fourth. */
  private static float touchThreeLines(
      MemorySegment array, int bytes, int[] items, int count, long last) {
    float sum = 0;
    for (int i = 0; i < count; i++) {
      long at = (long) items[i] * bytes;
      sum += load(array, at) + load(array, at + last / 2) + load(array, at + last);
    }
    return sum;
  }

  private static float touchLinesInFours(
      MemorySegment array, int bytes, int[] items, int count, long last) {
    float sum = 0;
    for (long next = 0; next < last + LINE_BYTES; next += 4 * LINE_BYTES) {
      long first = Math.min(next, last);
      long second = Math.min(next + LINE_BYTES, last);
      long third = Math.min(next + 2 * LINE_BYTES, last);
      long fourth = Math.min(next + 3 * LINE_BYTES, last);
      for (int i = 0; i < count; i++) {
        long at = (long) items[i] * bytes;
        sum +=
            (load(array, at + first) + load(array, at + second))
                + (load(array, at + third) + load(array, at + fourth));
      }
    }
    return sum;
  }

  private static float load(MemorySegment memory, long offset) {
    return memory.get(Simd.FLOAT, offset);
  }
}
