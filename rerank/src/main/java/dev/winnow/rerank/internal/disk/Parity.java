package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.internal.simd.FloatSums;
import java.io.IOException;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.apache.lucene.index.CorruptIndexException;

/**
 * Verifies many vectors with one CRC, since one for each would cost a tenth of a hot search. For
 * one thread.
 *
 * <p>A CRC is the remainder of a division. A message that is followed by its CRC leaves none, and
 * neither does the XOR of such messages, however they are shifted. So the vectors are XORed into
 * one buffer, each between its doc and its {@linkplain Checksums checksum}:
 *
 * <pre>
 *   doc | vector 0         | crc
 *      doc | vector 1         | crc
 *         doc | vector 2         | crc
 * </pre>
 *
 * Any damage to one vector is found as surely as by its own CRC. Without the shifts, the same
 * damage to two vectors would cancel out, and so would two that had changed places.
 */
final class Parity {
  /** More would save little, since each member makes the buffer longer. */
  static final int MAX_MEMBERS = 64;

  /** Room before the first vector. An array's values start 16 bytes in, so this aligns stores. */
  private static final int FIRST = 16;

  private final byte[] bytes;
  private final int vectorBytes;
  private final Originals[] sources = new Originals[MAX_MEMBERS];
  private final int[] slots = new int[MAX_MEMBERS];
  private int members;

  Parity(int vectorBytes) {
    this.vectorBytes = vectorBytes;
    this.bytes = new byte[FIRST + MAX_MEMBERS * FloatSums.STAGGER + vectorBytes];
  }

  boolean isFull() {
    return members == MAX_MEMBERS;
  }

  byte[] bytes() {
    return bytes;
  }

  /** Where in {@link #bytes} the next member's vector starts. */
  int nextPlace() {
    return FIRST + members * FloatSums.STAGGER;
  }

  /** Adds a member, whose vector the caller XORs in at what was the {@link #nextPlace}. */
  void add(Originals originals, int slot) {
    // CRC-32C inverts a message's first four bytes, which are the doc, and its own result.
    FloatSums.xor(bytes, nextPlace() - Integer.BYTES, ~originals.doc(slot));
    FloatSums.xor(bytes, nextPlace() + vectorBytes, ~originals.checksum(slot));
    sources[members] = originals;
    slots[members++] = slot;
  }

  /** Throws unless every member matches its checksum, and makes room for new ones. */
  void verify() throws IOException {
    if (members == 0) {
      return;
    }
    int end = nextPlace() + vectorBytes;
    int count = members;
    members = 0;
    FloatSums.xor(bytes, 0, -1); // undoes the inversion that this CRC is about to make
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, end);
    Arrays.fill(bytes, 0, end, (byte) 0);
    if ((int) crc.getValue() != -1) {
      float[] vector = new float[vectorBytes / Float.BYTES];
      for (int i = 0; i < count; i++) {
        sources[i].read(slots[i], vector); // names the damaged one
      }
      throw new CorruptIndexException(
          "a vector did not match its checksum, but did when it was read again",
          String.valueOf(sources[0].file()));
    }
  }
}
