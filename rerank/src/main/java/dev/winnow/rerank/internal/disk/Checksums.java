package dev.winnow.rerank.internal.disk;

import java.util.zip.CRC32C;

/**
 * The table that follows a field's full vectors: for each slot its doc, and a CRC-32C of that doc
 * and the vector's bytes. With it one vector can be verified alone, and the vectors can be
 * recovered without the index file.
 */
public final class Checksums {
  /** The doc is in an entry's low half, and the CRC in its high half. */
  public static final int ENTRY_BYTES = Long.BYTES;

  private Checksums() {}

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

  public static boolean matches(long entry, byte[] storedVector) {
    return entry == entry(doc(entry), storedVector);
  }
}
