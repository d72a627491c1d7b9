package dev.winnow.rerank.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.BitSet;

/**
 * Advice to the kernel about ranges of mapped files. A range grows outwards to whole pages. The
 * caller keeps the mapping open during a call. Advice is only advice, so failures are ignored.
 */
public final class PageCache {
  private static final int PAGE_SIZE = Libc.AVAILABLE ? (int) Libc.GETPAGESIZE.call() : 4096;

  /**
   * Linux silently cuts a request to the device's read-ahead size, and this is that size's default.
   */
  static final int MAX_REQUEST_BYTES = 128 * 1024;

  private PageCache() {}

  /** Whether advice reaches the kernel. */
  public static boolean isSupported() {
    return Libc.AVAILABLE;
  }

  /** How prefetching is done, in a few words. */
  public static String describe() {
    if (!Libc.AVAILABLE) {
      return "madvise off (" + Libc.OBSTACLE + "), so cold vectors are read one by one";
    }
    return "madvise on" + (ReadAhead.isBatched() ? ", batched" : "");
  }

  /** The size of a memory page in bytes. */
  public static int pageSize() {
    return PAGE_SIZE;
  }

  /** Starts reading {@code range} from disk, without waiting for it. */
  public static void willNeed(MemorySegment range) {
    for (long at = 0; at < range.byteSize(); at += MAX_REQUEST_BYTES) {
      long bytes = Math.min(MAX_REQUEST_BYTES, range.byteSize() - at);
      advise(range.asSlice(at, bytes), Libc.MADV_WILLNEED);
    }
  }

  /**
   * Makes a fault in {@code range} read its own page and no neighbours. Recent Linux kernels then
   * also stop noting that its pages are in use, and may evict hot ones early.
   */
  public static void adviseRandom(MemorySegment range) {
    advise(range, Libc.MADV_RANDOM);
  }

  /** Undoes {@link #adviseRandom}. */
  public static void adviseNormal(MemorySegment range) {
    advise(range, Libc.MADV_NORMAL);
  }

  /** Stops counting {@code range} as this process's memory. Its pages stay cached and readable. */
  public static void release(MemorySegment range) {
    if (range.isMapped()) {
      advise(range, Libc.MADV_DONTNEED);
    }
  }

  /**
   * How much of {@code range} is in RAM, as far as the kernel tells. It reports every page as
   * resident for a file that this process neither owns nor may write.
   */
  public static long residentBytes(MemorySegment range) {
    if (!Libc.AVAILABLE || !range.isNative() || range.byteSize() == 0) {
      return range.byteSize();
    }
    long start = pageStart(range);
    long pages = Math.ceilDiv(range.address() + range.byteSize() - start, PAGE_SIZE);
    return Math.min(range.byteSize(), (long) residentPages(start, pages).cardinality() * PAGE_SIZE);
  }

  static BitSet residentPages(long start, long pages) {
    BitSet resident = new BitSet();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment flags = arena.allocate(pages);
      if (Libc.MINCORE.call(start, pages * PAGE_SIZE, flags.address()) == 0) {
        for (int page = 0; page < pages; page++) {
          if ((flags.get(ValueLayout.JAVA_BYTE, page) & 1) != 0) {
            resident.set(page);
          }
        }
      }
    }
    return resident;
  }

  static long pageStart(MemorySegment range) {
    return range.address() & -PAGE_SIZE;
  }

  private static void advise(MemorySegment range, int advice) {
    if (Libc.AVAILABLE && range.isNative() && range.byteSize() > 0) {
      long start = pageStart(range);
      Libc.MADVISE.call(start, range.address() + range.byteSize() - start, advice);
    }
  }
}
