package dev.winnow.rerank.format;

import dev.winnow.rerank.internal.segment.ResidentBlock;

/**
 * The process's budget for keeping codes and graphs off-heap, where the page cache cannot evict
 * them. Segments beyond it are searched from their mappings until there is room.
 *
 * <p>The default is two thirds of the machine's, or the container's, memory beyond the heap. The
 * system property {@code winnow.residentBytes} overrides it.
 */
public final class ResidentMemory {
  private ResidentMemory() {}

  /** Sets the budget. Lowering it does not take memory from segments that are open. */
  public static void setBudget(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("the resident budget must not be negative: " + bytes);
    }
    ResidentBlock.setBudget(bytes);
  }

  /** The budget of a process with this heap, on a machine with this much memory. */
  public static long defaultBudget(long machineBytes, long heapBytes) {
    return ResidentBlock.defaultBudget(machineBytes, heapBytes);
  }

  public static long budget() {
    return ResidentBlock.budget();
  }

  public static long usedBytes() {
    return ResidentBlock.usedBytes();
  }
}
