package dev.winnow.rerank.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * Gathers ranges for {@link PageCache#willNeed} and hands them to the kernel in one {@code
 * process_madvise} call, or one by one where that call is missing or forbidden. For one thread.
 */
public final class ReadAhead implements AutoCloseable {
  private static final int SYS_PIDFD_OPEN = 434;
  private static final int SYS_PROCESS_MADVISE = 440;
  private static final int CAPACITY = 256;
  private static final int IOVEC_BYTES = 16;

  /** A descriptor for this process, open for its lifetime; negative if batches do not work. */
  private static final long SELF = openSelf();

  private final long[] ranges = new long[2 * CAPACITY];
  private int count;

  static boolean isBatched() {
    return SELF >= 0;
  }

  private static long openSelf() {
    if (!Libc.LINUX || "false".equals(System.getProperty("winnow.madvise.batch"))) {
      return -1;
    }
    long fd = Libc.SYSCALL.call(SYS_PIDFD_OPEN, ProcessHandle.current().pid(), 0, 0, 0, 0);
    if (fd < 0) {
      return -1;
    }
    try (Arena arena = Arena.ofConfined()) {
      int page = PageCache.pageSize();
      if (advise(fd, new long[] {arena.allocate(page, page).address(), page}, 1) == page) {
        return fd;
      }
    }
    Libc.CLOSE.call(fd);
    return -1;
  }

  private static long advise(long fd, long[] ranges, int count) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment iovecs = arena.allocate((long) count * IOVEC_BYTES, Long.BYTES);
      MemorySegment.copy(ranges, 0, iovecs, ValueLayout.JAVA_LONG, 0, 2 * count);
      return Libc.SYSCALL.call(
          SYS_PROCESS_MADVISE, fd, iovecs.address(), count, Libc.MADV_WILLNEED, 0);
    }
  }

  /** Adds a range, whose mapping must stay open until this is closed. */
  public void add(MemorySegment range) {
    if (SELF < 0 || !range.isNative()) {
      PageCache.willNeed(range);
      return;
    }
    long end = range.address() + range.byteSize();
    for (long at = PageCache.pageStart(range); at < end; at += PageCache.MAX_REQUEST_BYTES) {
      ranges[2 * count] = at;
      ranges[2 * count + 1] = Math.min(PageCache.MAX_REQUEST_BYTES, end - at);
      if (++count == CAPACITY) {
        flush();
      }
    }
  }

  /** The call stops at the first range that fails, and returns the bytes before it, or an error. */
  private void flush() {
    long advised = count == 0 ? 0 : advise(SELF, ranges, count);
    for (int i = 0; i < count; i++) {
      advised -= ranges[2 * i + 1];
      if (advised < 0) {
        Libc.MADVISE.call(ranges[2 * i], ranges[2 * i + 1], Libc.MADV_WILLNEED);
      }
    }
    count = 0;
  }

  /** Issues what is left. */
  @Override
  public void close() {
    flush();
  }
}
