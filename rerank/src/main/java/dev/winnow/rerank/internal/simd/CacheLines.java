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
 * misses overlap too. That is why each load has a slice of its own, and no offset to add.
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
      return touchThreeLines(array, array.asSlice(last / 2), array.asSlice(last), starts, count);
    }
    float sum = 0;
    for (long next = 0; next < last + LINE_BYTES; next += 4 * LINE_BYTES) {
      sum += touchFourLines(array, next, last, starts, count);
    }
    return sum;
  }

  /** A load that repeats a line takes the place of one that could miss, so this has no fourth. */
  private static float touchThreeLines(
      MemorySegment a, MemorySegment b, MemorySegment c, long[] starts, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) {
      sum += load(a, starts[i]) + load(b, starts[i]) + load(c, starts[i]);
    }
    return sum;
  }

  private static float touchFourLines(
      MemorySegment array, long first, long last, long[] starts, int count) {
    MemorySegment a = array.asSlice(Math.min(first, last));
    MemorySegment b = array.asSlice(Math.min(first + LINE_BYTES, last));
    MemorySegment c = array.asSlice(Math.min(first + 2 * LINE_BYTES, last));
    MemorySegment d = array.asSlice(Math.min(first + 3 * LINE_BYTES, last));
    float sum = 0;
    for (int i = 0; i < count; i++) {
      long at = starts[i];
      sum += (load(a, at) + load(b, at)) + (load(c, at) + load(d, at));
    }
    return sum;
  }

  private static float load(MemorySegment memory, long offset) {
    return memory.get(Simd.FLOAT, offset);
  }
}
