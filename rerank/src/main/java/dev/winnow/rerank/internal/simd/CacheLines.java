package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;

/**
 * Brings scattered memory into the processor's cache. Java has no prefetch instruction, so it loads
 * a value from each line and sums them, which keeps the compiler from dropping the loads.
 *
 * <p>An addition that waits for its load holds a place in one of the processor's schedulers. If it
 * added integers, the addresses of later loads could not be worked out once that scheduler was
 * full. Floats wait in another one, so about twice as many misses overlap.
 *
 * <p>The processor looks only so many instructions ahead, so the shorter a loop is, the more of its
 * misses overlap too. A slice for each load would be short, but once a merge has passed in mapped
 * memory as well, the compiler cannot tell the slices' classes, and a search takes twice as long.
 */
public final class CacheLines {
  private static final int LINE_BYTES = 64;

  private CacheLines() {}

  /**
   * Loads some items of an array whose items have {@code bytes} each, which is at least four.
   *
   * @param starts receives where each of those items starts
   * @return a number of no meaning, which the caller must store
   */
  public static float touch(MemorySegment array, int bytes, int[] items, int count, long[] starts) {
    for (int i = 0; i < count; i++) {
      starts[i] = (long) items[i] * bytes;
    }
    long last = (long) bytes - Float.BYTES;
    if (last <= 2 * LINE_BYTES) {
      return touchThreeLines(array, last, starts, count);
    }
    float sum = 0;
    for (long next = 0; next < last + LINE_BYTES; next += 4 * LINE_BYTES) {
      long first = Math.min(next, last - 2 * LINE_BYTES);
      sum += touchFourLines(array, first, Math.min(next + 3 * LINE_BYTES, last), starts, count);
    }
    return sum;
  }

  /** A load that repeats a line takes the place of one that could miss, so this has no fourth. */
  private static float touchThreeLines(MemorySegment array, long last, long[] starts, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) {
      long at = starts[i];
      sum += load(array, at) + load(array, at + last / 2) + load(array, at + last);
    }
    return sum;
  }

  /** The first three loads are a constant apart, which saves working out their addresses. */
  private static float touchFourLines(
      MemorySegment array, long first, long fourth, long[] starts, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) {
      long at = starts[i] + first;
      sum +=
          (load(array, at) + load(array, at + LINE_BYTES))
              + (load(array, at + 2 * LINE_BYTES) + load(array, starts[i] + fourth));
    }
    return sum;
  }

  private static float load(MemorySegment memory, long offset) {
    return memory.get(Simd.FLOAT, offset);
  }
}
