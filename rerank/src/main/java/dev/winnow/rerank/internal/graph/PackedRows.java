package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.internal.simd.Simd;
import dev.winnow.rerank.internal.simd.WalkLoops;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.apache.lucene.store.DataOutput;

/**
 * Links with no unused room: each takes as many bits as the largest node needs, and a row is as
 * long as it is.
 *
 * <pre>
 *   for each row and the end, the links before it: 5 bytes | the links | 8 bytes of padding
 * </pre>
 */
public final class PackedRows {
  public static final int MAX_ROWS_AT_ONCE = 64;

  private static final int VECTOR_BYTES = WalkLoops.SLACK * Integer.BYTES;
  private static final int START_BYTES = 5;
  private static final long START_MASK = (1L << (START_BYTES * Byte.SIZE)) - 1;

  private final MemorySegment memory;
  private final int maxLinks;
  private final int bits;
  private final long firstBit;

  // Where the rows that are being read start, and their lengths.
  private final long[] firstBits = new long[MAX_ROWS_AT_ONCE];
  private final int[] lengths = new int[MAX_ROWS_AT_ONCE];

  /** Keeps loads that only bring rows into the cache from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private float touched;

  /** What a reader must be told. It is all zeros if there is no graph. */
  public record Size(long links, int maxLinks) {
    public long bytes(int rows) {
      return links == 0
          ? 0
          : (rows + 1L) * START_BYTES + Math.ceilDiv(links * bits(rows), Long.SIZE) * 8 + 8;
    }
  }

  /**
   * A reader for one thread.
   *
   * @param memory goes on for a cache line after the links, since they are read in whole vectors
   */
  public PackedRows(MemorySegment memory, int rows, Size size) {
    this.memory = memory;
    this.maxLinks = size.maxLinks();
    this.bits = bits(rows);
    this.firstBit = (rows + 1L) * START_BYTES * Byte.SIZE;
  }

  private static int bits(int rows) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(rows);
  }

  /** Writes a graph's links, if there is one, turning the vectors' numbers into slots. */
  public static Size write(Arrangement arrangement, DataOutput out) throws IOException {
    FixedRows rows = arrangement.links();
    if (rows == null) {
      return new Size(0, 0);
    }
    int[] ids = arrangement.ids();
    int count = ids.length;
    int[] slots = new int[count];
    for (int slot = 0; slot < count; slot++) {
      slots[ids[slot]] = slot;
    }
    int[] row = new int[rows.maxLinks()];
    long links = 0;
    int longest = 0;
    for (int index = 0; index <= count; index++) {
      out.writeInt((int) links);
      out.writeByte((byte) (links >>> Integer.SIZE));
      int length = index < count ? rows.append(ids[index], row, 0) : 0;
      links += length;
      longest = Math.max(longest, length);
    }
    int bits = bits(count);
    long word = 0;
    int used = 0;
    for (int index = 0; index < count; index++) {
      for (int i = 0, length = rows.append(ids[index], row, 0); i < length; i++) {
        long link = slots[row[i]];
        word |= link << used;
        used += bits;
        if (used >= Long.SIZE) {
          out.writeLong(word);
          used -= Long.SIZE;
          word = link >>> (bits - used);
        }
      }
    }
    if (used > 0) {
      out.writeLong(word);
    }
    out.writeLong(0);
    return new Size(links, longest);
  }

  public int maxLinks() {
    return maxLinks;
  }

  /**
   * Copies the links of some rows to {@code target}, and returns their number. Each loop is short,
   * so that its cache misses overlap.
   *
   * @param count at most {@link #MAX_ROWS_AT_ONCE}
   * @param target has room for as many full rows, and {@link WalkLoops#SLACK}
   */
  public int read(int[] rows, int count, int[] target) {
    for (int i = 0; i < count; i++) {
      long before = linksBefore(rows[i]);
      lengths[i] = (int) (linksBefore(rows[i] + 1) - before);
      firstBits[i] = firstBit + before * bits;
    }
    float sum = 0;
    for (int i = 0; i < count; i++) {
      long at = firstBits[i] >>> 3;
      sum += memory.get(Simd.FLOAT, at) + memory.get(Simd.FLOAT, at + VECTOR_BYTES - Float.BYTES);
    }
    touched = sum;
    return WalkLoops.unpack(memory, bits, firstBits, lengths, count, target);
  }

  private long linksBefore(int row) {
    return memory.get(Simd.LONG, (long) row * START_BYTES) & START_MASK;
  }
}
