package dev.winnow.rerank.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * Running totals of disk reads, as the kernel counts them. Zero where it does not tell.
 *
 * @param bytesRead bytes asked of the device, read-ahead included
 * @param majorFaults page faults that had to wait for the device
 */
public record ThreadIo(long bytesRead, long majorFaults) {
  private static final int RUSAGE_SELF = 0;
  private static final int RUSAGE_THREAD = 1;
  private static final int RUSAGE_LONGS = 18;
  private static final int RU_MAJFLT = 9;
  private static final int RU_INBLOCK = 11;
  private static final int BLOCK_BYTES = 512;

  /** Every search asks, and allocating native memory would cost it more than the call does. */
  private static final ThreadLocal<MemorySegment> USAGE =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(ValueLayout.JAVA_LONG, RUSAGE_LONGS));

  public static boolean isSupported() {
    return Libc.LINUX;
  }

  /** The totals of the calling platform thread. */
  public static ThreadIo ofThisThread() {
    return of(RUSAGE_THREAD);
  }

  /** The totals of all threads. */
  public static ThreadIo ofProcess() {
    return of(RUSAGE_SELF);
  }

  private static ThreadIo of(int who) {
    if (!Libc.LINUX) {
      return new ThreadIo(0, 0);
    }
    MemorySegment usage = USAGE.get();
    Libc.GETRUSAGE.call(who, usage.address());
    return new ThreadIo(
        usage.getAtIndex(ValueLayout.JAVA_LONG, RU_INBLOCK) * BLOCK_BYTES,
        usage.getAtIndex(ValueLayout.JAVA_LONG, RU_MAJFLT));
  }
}
