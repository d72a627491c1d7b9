package dev.winnow.rerank.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Off-heap memory on transparent huge pages, which spare a graph search most TLB misses. */
@SuppressWarnings("restricted")
public final class HugePages {
  private static final long HUGE_PAGE_BYTES = 2 << 20;
  private static final int PROT_READ_WRITE = 3;
  private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
  private static final int CACHE_LINE_BYTES = 64;

  private HugePages() {}

  /** Zeroed memory that starts on a cache line and lives as long as {@code arena}. */
  public static MemorySegment allocate(long bytes, Arena arena) {
    if (!Libc.LINUX
        || bytes < HUGE_PAGE_BYTES
        || "false".equals(System.getProperty("winnow.hugePages"))) {
      return arena.allocate(bytes, CACHE_LINE_BYTES);
    }
    long mapped = bytes + HUGE_PAGE_BYTES;
    long base = Libc.MMAP.call(0, mapped, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
    if (base == -1) {
      throw new OutOfMemoryError("cannot map " + bytes + " bytes of off-heap memory");
    }
    long start = (base + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES;
    // Whole huge pages only, so that the tail does not cost 2 MiB.
    Libc.MADVISE.call(start, bytes & -HUGE_PAGE_BYTES, Libc.MADV_HUGEPAGE);
    return MemorySegment.ofAddress(start)
        .reinterpret(bytes, arena, _ -> Libc.MUNMAP.call(base, mapped));
  }
}
