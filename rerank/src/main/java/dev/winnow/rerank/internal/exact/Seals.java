package dev.winnow.rerank.internal.exact;

import java.util.zip.CRC32C;

/**
 * What follows a field's full vectors in format version 2: for each slot its doc, and a CRC32C of
 * that doc and the vector's bytes. One vector can so be checked without reading the whole file, and
 * the vectors can be recovered without the index file.
 */
public final class Seals {
  /** The doc is in a seal's low half, and the checksum in its high half. */
  public static final int BYTES = Long.BYTES;

  private Seals() {}

  public static long of(int doc, byte[] storedVector) {
    CRC32C checksum = new CRC32C();
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      checksum.update(doc >>> shift);
    }
    checksum.update(storedVector);
    return checksum.getValue() << Integer.SIZE | Integer.toUnsignedLong(doc);
  }

  public static int doc(long seal) {
    return (int) seal;
  }
}
