package dev.winnow.rerank.os;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The C library's functions, with errors as negative results. Check {@link #AVAILABLE} first. */
@SuppressWarnings("restricted")
final class Libc {
  static final int MADV_NORMAL = 0;
  static final int MADV_RANDOM = 1;
  static final int MADV_WILLNEED = 3;
  static final int MADV_DONTNEED = 4;
  static final int MADV_HUGEPAGE = 14;

  private static final MemoryLayout INT = ValueLayout.JAVA_INT;
  private static final MemoryLayout LONG = ValueLayout.JAVA_LONG;
  private static final String OS = System.getProperty("os.name", "");

  /** Why calls cannot be made, or null if they can. */
  static final @Nullable String OBSTACLE = obstacle();

  static final boolean AVAILABLE = OBSTACLE == null;

  /** Whether the Linux-only calls are there, with the numbers that x86-64 and AArch64 share. */
  static final boolean LINUX =
      AVAILABLE
          && OS.equals("Linux")
          && Set.of("amd64", "aarch64").contains(System.getProperty("os.arch", ""));

  private Libc() {}

  /** Linked on first use, so that a process without native access never tries. */
  private static final class Posix {
    static final MethodHandle PAGE_SIZE = link("getpagesize", INT);
    static final MethodHandle MADVISE = link("madvise", INT, LONG, LONG, INT);
    static final MethodHandle MINCORE = link("mincore", INT, LONG, LONG, ValueLayout.ADDRESS);
  }

  private static final class Linux {
    static final MethodHandle MMAP = link("mmap", LONG, LONG, LONG, INT, INT, INT, LONG);
    static final MethodHandle MUNMAP = link("munmap", INT, LONG, LONG);
    static final MethodHandle GETRUSAGE = link("getrusage", INT, INT, ValueLayout.ADDRESS);
    static final MethodHandle FADVISE = link("posix_fadvise", INT, INT, LONG, LONG, INT);
    static final MethodHandle SYSCALL =
        Linker.nativeLinker()
            .downcallHandle(
                Linker.nativeLinker().defaultLookup().findOrThrow("syscall"),
                FunctionDescriptor.of(LONG, LONG, LONG, LONG, LONG, LONG, LONG),
                Linker.Option.firstVariadicArg(1));
    static final MethodHandle OPEN = link("open", INT, ValueLayout.ADDRESS, INT);
    static final MethodHandle SETPRIORITY = link("setpriority", INT, INT, INT, INT);
    static final MethodHandle CLOSE = link("close", INT, INT);
  }

  private static @Nullable String obstacle() {
    if ("false".equals(System.getProperty("winnow.madvise"))) {
      return "-Dwinnow.madvise=false";
    }
    if (!(OS.equals("Linux") || OS.startsWith("Mac")) || ValueLayout.ADDRESS.byteSize() != 8) {
      return "not available on " + OS;
    }
    try {
      link("madvise", INT, LONG, LONG, INT);
      return null;
    } catch (IllegalCallerException e) {
      return "add --enable-native-access=ALL-UNNAMED";
    } catch (RuntimeException e) {
      return e.toString();
    }
  }

  private static MethodHandle link(String name, MemoryLayout result, MemoryLayout... arguments) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().findOrThrow(name), FunctionDescriptor.of(result, arguments));
  }

  static int pageSize() {
    try {
      return (int) Posix.PAGE_SIZE.invokeExact();
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static int madvise(long address, long bytes, int advice) {
    try {
      return (int) Posix.MADVISE.invokeExact(address, bytes, advice);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static int mincore(long address, long bytes, MemorySegment flags) {
    try {
      return (int) Posix.MINCORE.invokeExact(address, bytes, flags);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static long mmap(long address, long bytes, int protection, int flags, int fd, long offset) {
    try {
      return (long) Linux.MMAP.invokeExact(address, bytes, protection, flags, fd, offset);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static int munmap(long address, long bytes) {
    try {
      return (int) Linux.MUNMAP.invokeExact(address, bytes);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static int getrusage(int who, MemorySegment usage) {
    try {
      return (int) Linux.GETRUSAGE.invokeExact(who, usage);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static int fadvise(int fd, long offset, long bytes, int advice) {
    try {
      return (int) Linux.FADVISE.invokeExact(fd, offset, bytes, advice);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static long syscall(long number, long a, long b, long c, long d, long e) {
    try {
      return (long) Linux.SYSCALL.invokeExact(number, a, b, c, d, e);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static int open(MemorySegment path, int flags) {
    try {
      return (int) Linux.OPEN.invokeExact(path, flags);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static int close(int fd) {
    try {
      return (int) Linux.CLOSE.invokeExact(fd);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  static int setpriority(int which, int who, int nice) {
    try {
      return (int) Linux.SETPRIORITY.invokeExact(which, who, nice);
    } catch (Throwable t) {
      throw unchecked(t);
    }
  }

  private static RuntimeException unchecked(Throwable t) {
    if (t instanceof Error error) {
      throw error;
    }
    return t instanceof RuntimeException e ? e : new IllegalStateException(t);
  }
}
