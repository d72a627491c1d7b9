package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.internal.simd.Simd;
import dev.winnow.rerank.os.PageCache;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.zip.CRC32C;
import org.apache.lucene.store.IndexInput;

/**
 * The table that follows a field's full vectors: for each slot its doc, and a CRC-32C of that doc
 * and the vector's bytes. With it one vector can be verified alone, and the vectors can be
 * recovered without the index file.
 *
 * <p>An instance holds the CRCs in RAM, because on disk each would cost a search another page. The
 * index file has the docs. Thread-safe.
 */
public final class Checksums {
  /** The doc is in an entry's low half, and the CRC in its high half. */
  public static final int ENTRY_BYTES = Long.BYTES;

  /** What an instance holds for each slot. */
  public static final int RAM_BYTES = Integer.BYTES;

  private final MemorySegment crcs;

  /**
   * Copies the CRCs of the {@code stored} table to {@code memory}, which has room for just those.
   */
  public Checksums(PagedFile stored, MemorySegment memory) throws IOException {
    crcs = memory;
    IndexInput cursor = stored.newCursor();
    cursor.seek(0);
    for (long slot = 0; slot < crcs.byteSize() / RAM_BYTES; slot++) {
      crcs.setAtIndex(Simd.INT, slot, crc(cursor.readLong()));
    }
    stored.forEachMapped(0, stored.length(), PageCache::release);
  }

  int get(int slot) {
    return crcs.getAtIndex(Simd.INT, slot);
  }

  boolean matches(int slot, int doc, byte[] storedVector) {
    return get(slot) == crc(entry(doc, storedVector));
  }

  /** Brings the CRCs of {@code slots[from..to)} into the cache, and returns their sum. */
  int touch(int[] slots, int from, int to) {
    int sum = 0;
    for (int i = from; i < to; i++) {
      sum += get(slots[i]);
    }
    return sum;
  }

  public static long entry(int doc, byte[] storedVector) {
    CRC32C crc = new CRC32C();
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      crc.update(doc >>> shift);
    }
    crc.update(storedVector);
    return crc.getValue() << Integer.SIZE | Integer.toUnsignedLong(doc);
  }

  public static int doc(long entry) {
    return (int) entry;
  }

  private static int crc(long entry) {
    return (int) (entry >>> Integer.SIZE);
  }

  public static boolean matches(long entry, byte[] storedVector) {
    return entry == entry(doc(entry), storedVector);
  }
}
