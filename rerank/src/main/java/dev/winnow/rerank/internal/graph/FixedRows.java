package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.MemorySegment;

/**
 * Links in rows of one length: little-endian ints, filled up with -1. A graph is built in this
 * form, because a row can grow in place.
 */
public record FixedRows(MemorySegment memory, int maxLinks) {
  /** Copies a row to {@code target}, which has room for a full one. Returns where it ends. */
  public int append(int row, int[] target, int at) {
    MemorySegment.copy(memory, Simd.INT, start(row) * Integer.BYTES, target, at, maxLinks);
    int unused = 0;
    for (int i = at; i < at + maxLinks; i++) {
      unused += target[i] >>> 31;
    }
    return at + maxLinks - unused;
  }

  /** Makes the first {@code count} of {@code nodes} the row. */
  public void set(int row, int[] nodes, int count) {
    for (int i = 0; i < maxLinks; i++) {
      memory.setAtIndex(Simd.INT, start(row) + i, i < count ? nodes[i] : -1);
    }
  }

  /** Adds a link unless the row has it already. False if there is no room. */
  public boolean link(int row, int node) {
    for (long at = start(row); at < start(row + 1); at++) {
      int present = memory.getAtIndex(Simd.INT, at);
      if (present < 0 || present == node) {
        memory.setAtIndex(Simd.INT, at, node);
        return true;
      }
    }
    return false;
  }

  public boolean links(int row, int node) {
    for (long at = start(row); at < start(row + 1); at++) {
      if (memory.getAtIndex(Simd.INT, at) == node) {
        return true;
      }
    }
    return false;
  }

  private long start(int row) {
    return (long) row * maxLinks;
  }
}
