package dev.winnow.indexing.model;

/**
 * How the heap is divided by default. Running out of heap ends the process, so every budget is
 * defined here, and together they leave about a tenth for the collector and for fixed costs.
 *
 * @param heapBytes the largest size of the heap
 */
public record HeapBudget(long heapBytes) {
  private static final long MIB = 1 << 20;

  public static HeapBudget ofThisProcess() {
    return new HeapBudget(Runtime.getRuntime().maxMemory());
  }

  /** Shared by requests other than bulk. The largest one may take three times as much besides. */
  public long requestBytes() {
    return Math.min(heapBytes / 64 * 5, 1024 * MIB);
  }

  /** Bulk lines that are parsed and not yet written. */
  public long bulkBytes() {
    return Math.min(heapBytes / 16, 256 * MIB);
  }

  /** Writes on their way to a segment, whether from a request or from a log that is replayed. */
  public long indexingBytes() {
    return Math.clamp(heapBytes / 8, MIB, 1024 * MIB);
  }

  public long filterCacheBytes() {
    return heapBytes / 32;
  }

  /** The ids of all open collections. */
  public long idBytes() {
    return heapBytes / 16 * 5;
  }

  /** All running merges: a sixteenth of the heap, and what the ids leave of their budget. */
  public long mergeBytes(long usedIdBytes) {
    return heapBytes / 16 + Math.max(0, idBytes() - usedIdBytes);
  }
}
