package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.internal.simd.Simd;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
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
  private static final int START_BYTES = 5;
  private static final long START_MASK = (1L << (START_BYTES * Byte.SIZE)) - 1;

  private final MemorySegment memory;
  private final int maxLinks;
  private final int bits;
  private final long firstBit;

  /** What a reader must be told. It is all zeros if there is no graph. */
  public record Size(long links, int maxLinks) {
    public long bytes(int rows) {
      return links == 0
          ? 0
          : (rows + 1L) * START_BYTES + Math.ceilDiv(links * bits(rows), Long.SIZE) * 8 + 8;
    }
  }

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

  /** Copies a row to {@code target}, which has room for a full one. Returns where it ends. */
  public int append(int row, int[] target, int at) {
    long first = linksBefore(row);
    int end = at + (int) (linksBefore(row + 1) - first);
    long bit = firstBit + first * bits;
    int mask = -1 >>> (Integer.SIZE - bits);
    for (int i = at; i < end; i++, bit += bits) {
      target[i] = (int) (memory.get(Simd.LONG, bit >>> 3) >>> (bit & 7)) & mask;
    }
    return end;
  }

  /**
   * Brings some rows into the cache, and returns a sum of what it read. Where they start comes
   * first, in a loop of its own, so that each loop's misses overlap.
   */
  public int touch(int[] rows, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
      sum += (int) linksBefore(rows[i]);
    }
    for (int i = 0; i < count; i++) {
      sum += firstByte(rows[i]) + firstByte(rows[i] + 1);
    }
    return sum;
  }

  private byte firstByte(int row) {
    return memory.get(ValueLayout.JAVA_BYTE, (firstBit + linksBefore(row) * bits) >>> 3);
  }

  private long linksBefore(int row) {
    return memory.get(Simd.LONG, (long) row * START_BYTES) & START_MASK;
  }
}
