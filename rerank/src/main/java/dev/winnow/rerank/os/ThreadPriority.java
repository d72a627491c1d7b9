package dev.winnow.rerank.os;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Lets background work give way to searches. The JVM ignores its own priorities on Linux. */
public final class ThreadPriority {
  private static final int PRIO_PROCESS = 0;
  private static final int BACKGROUND_NICE = 10;

  private static final boolean ARM = "aarch64".equals(System.getProperty("os.arch"));
  private static final long SCHED_SETATTR = ARM ? 274 : 314;
  private static final long SCHED_GETATTR = ARM ? 275 : 315;

  // The size of struct sched_attr, and the places of two of its fields.
  private static final int ATTR_BYTES = 48;
  private static final int FLAGS = 8;
  private static final int RUNTIME = 24;
  private static final long RESET_ON_FORK = 1;

  /** Several times the kernel's default. */
  private static final long LONG_SLICE_NANOS = 20_000_000;

  private static final Pattern JVM_WORKER = Pattern.compile("C[12] CompilerThre|ZWorker");

  private ThreadPriority() {}

  /**
   * Asks for long time slices for the calling thread, or for the default ones again. Its share of
   * the processor stays the same, but from Linux 6.12 on a thread with shorter slices preempts it
   * on waking. A search otherwise waits for the slice to end. Older kernels ignore the request.
   */
  public static void setLongSlices(boolean wanted) {
    setSlice(0, wanted ? LONG_SLICE_NANOS : 0);
  }

  /** Gives the JVM's compilers and collectors long slices, since they run for seconds on end. */
  public static void setLongSlicesForJvmWorkers() {
    if (!Libc.LINUX) {
      return;
    }
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path thread : threads) {
        if (isJvmWorker(thread)) {
          setSlice(Integer.parseInt(thread.getFileName().toString()), LONG_SLICE_NANOS);
        }
      }
    } catch (IOException _) {
      // Without /proc they keep the default slices.
    }
  }

  private static boolean isJvmWorker(Path thread) {
    try {
      return JVM_WORKER.matcher(Files.readString(thread.resolve("comm"))).lookingAt();
    } catch (IOException _) {
      return false; // It has ended since it was listed.
    }
  }

  private static void setSlice(int thread, long nanos) {
    if (!Libc.LINUX) {
      return;
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = arena.allocate(ATTR_BYTES, Long.BYTES);
      if (Libc.SYSCALL.call(SCHED_GETATTR, thread, attributes.address(), ATTR_BYTES, 0, 0) == 0) {
        // A pool's new thread must not inherit the slices of whichever one started it.
        attributes.set(ValueLayout.JAVA_LONG, FLAGS, RESET_ON_FORK);
        attributes.set(ValueLayout.JAVA_LONG, RUNTIME, nanos);
        Libc.SYSCALL.call(SCHED_SETATTR, thread, attributes.address(), 0, 0, 0);
      }
    }
  }

  /**
   * Lowers the calling platform thread's priority for good, and that of threads it starts. Does
   * nothing outside Linux, where the call would lower the whole process.
   */
  public static void lowerThisThread() {
    if (Libc.LINUX) {
      Libc.SETPRIORITY.call(PRIO_PROCESS, 0, BACKGROUND_NICE);
      setLongSlices(true);
    }
  }
}
