package dev.winnow.rerank.internal.simd;

import static dev.winnow.rerank.internal.simd.Simd.FLOAT;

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
  public static final int LINE_BYTES = 64;
  public static final int LINE_WORDS = LINE_BYTES / Long.BYTES;

  private CacheLines() {}

  /**
   * Loads some items of an array whose items have {@code bytes} each, which is at least four.
   *
   * <p>A load that repeats a line takes the place of one that could miss, so each size has its own
   * loop. Those for heads and tails stand here, because while the compiler is busy it may inline a
   * helper that it has not yet profiled, whose loop then stays twice as slow.
   *
   * @param starts receives where each of those items starts
   * @return a number of no meaning, which the caller must store
   */
  public static float touch(MemorySegment array, int bytes, int[] items, int count, long[] starts) {
    for (int i = 0; i < count; i++) {
      starts[i] = (long) items[i] * bytes;
    }
    if (count > 1 && items[count - 1] - items[0] == count - 1) {
      return 0; // the processor fetches a run of lines by itself, while the caller works on them
    }
    long last = (long) bytes - Float.BYTES;
    float sum = 0;
    if (bytes == LINE_BYTES) {
      for (int i = 0; i < count; i++) {
        sum += array.get(FLOAT, starts[i]);
      }
    } else if (last <= LINE_BYTES) {
      for (int i = 0; i < count; i++) {
        sum += array.get(FLOAT, starts[i]) + array.get(FLOAT, starts[i] + last);
      }
    } else if (last <= 2 * LINE_BYTES) {
      for (int i = 0; i < count; i++) {
        long at = starts[i];
        sum += array.get(FLOAT, at) + array.get(FLOAT, at + last / 2) + array.get(FLOAT, at + last);
      }
    } else {
      for (long next = 0; next < last + LINE_BYTES; next += 4 * LINE_BYTES) {
        long first = Math.min(next, last - 2 * LINE_BYTES);
        sum += touchFourLines(array, first, Math.min(next + 3 * LINE_BYTES, last), starts, count);
      }
    }
    return sum;
  }

  /** The same for the lines numbered {@code lines[from..to)}, of which there is at least one. */
  public static float touchLines(MemorySegment memory, int[] lines, int from, int to) {
    if (lines[to - 1] - lines[from] == to - 1 - from) {
      return 0;
    }
    float sum = 0;
    for (int i = from; i < to; i++) {
      sum += memory.get(FLOAT, (long) lines[i] * LINE_BYTES);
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
          (array.get(FLOAT, at) + array.get(FLOAT, at + LINE_BYTES))
              + (array.get(FLOAT, at + 2 * LINE_BYTES) + array.get(FLOAT, starts[i] + fourth));
    }
    return sum;
  }
}
