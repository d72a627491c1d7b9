package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.internal.simd.Simd;
import dev.winnow.rerank.os.HugePages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * For each node, the nearest others that any leaf has offered. Thread-safe, and the result does not
 * depend on the order of the offers.
 *
 * <p>A pool is a row of longs, nearest first, each a distance above a node; an empty place is -1.
 * Its memory later holds the node's links, since a node's pool is needed only to choose those.
 */
final class Pools {
  private static final int LOCKS = 1024;

  private final MemorySegment memory;
  private final int capacity;
  private final Object[] locks = new Object[LOCKS];

  Pools(int nodes, int capacity, Arena arena) {
    this.memory = HugePages.allocate(bytes(nodes, capacity), arena).fill((byte) -1);
    this.capacity = capacity;
    Arrays.setAll(locks, _ -> new Object());
  }

  static long bytes(long nodes, int capacity) {
    return nodes * capacity * Long.BYTES;
  }

  int capacity() {
    return capacity;
  }

  /** A pair's distance must be the same each time that it is offered. */
  void offer(int node, int other, float distance) {
    long entry = (long) Float.floatToRawIntBits(distance) << Integer.SIZE | other;
    long first = (long) node * capacity;
    synchronized (locks[node % LOCKS]) {
      if (Long.compareUnsigned(entry, memory.getAtIndex(Simd.LONG, first + capacity - 1)) >= 0) {
        return;
      }
      long at = first;
      long present = memory.getAtIndex(Simd.LONG, at);
      while (Long.compareUnsigned(present, entry) < 0) {
        present = memory.getAtIndex(Simd.LONG, ++at);
      }
      if (present == entry) {
        return;
      }
      for (; at < first + capacity && entry != -1; at++) {
        present = memory.getAtIndex(Simd.LONG, at);
        memory.setAtIndex(Simd.LONG, at, entry);
        entry = present;
      }
    }
  }

  /** Copies a pool to {@code target}, and returns its size. Call it once the offers have ended. */
  int get(int node, int[] target) {
    int count = 0;
    for (int i = 0; i < capacity; i++) {
      target[i] = (int) memory.getAtIndex(Simd.LONG, (long) node * capacity + i);
      count += target[i] >= 0 ? 1 : 0;
    }
    return count;
  }

  /** The same memory as links. Setting a node's row ends its pool. */
  FixedRows asRows() {
    return new FixedRows(memory, 2 * capacity);
  }
}
