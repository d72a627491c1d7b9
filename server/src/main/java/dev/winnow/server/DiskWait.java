package dev.winnow.server;

import dev.winnow.rerank.os.ThreadIo;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Measures how long the thread that made it waits for the disk from then on. */
final class DiskWait {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  /** What a slow disk takes for a fault, and for a byte. */
  private static final long MAX_FAULT_NANOS = 5_000_000;

  private static final long MAX_BYTE_NANOS = 20;

  private final long start = System.nanoTime();
  private final long cpuAtStart = THREADS.getCurrentThreadCpuTime();
  private final ThreadIo ioAtStart = ThreadIo.ofThisThread();

  /** The time that has passed, and the part of it that went in waiting for the disk. */
  record Sample(long nanos, long diskNanos) {}

  /**
   * A thread is also off the processor while others have it, and more searches would make that
   * worse. So only as much counts as its reads explain, where the system tells of them.
   */
  Sample stop() {
    long nanos = System.nanoTime() - start;
    long explained = nanos;
    if (ThreadIo.isSupported()) {
      ThreadIo io = ThreadIo.ofThisThread();
      explained =
          (io.majorFaults() - ioAtStart.majorFaults()) * MAX_FAULT_NANOS
              + (io.bytesRead() - ioAtStart.bytesRead()) * MAX_BYTE_NANOS;
    }
    if (explained <= 0) {
      return new Sample(nanos, 0);
    }
    long offProcessor = nanos - (THREADS.getCurrentThreadCpuTime() - cpuAtStart);
    return new Sample(nanos, Math.clamp(offProcessor, 0, explained));
  }
}
