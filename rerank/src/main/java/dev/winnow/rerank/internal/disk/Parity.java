package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.FloatSums;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.apache.lucene.index.CorruptIndexException;
import org.jspecify.annotations.Nullable;

/**
 * Verifies many vectors with one CRC, since one for each would cost a tenth of a hot search. For
 * one thread.
 *
 * <p>A CRC is the remainder of a division. A message that is followed by its CRC leaves none, and
 * neither does the XOR of such messages, however they are shifted. So the vectors are XORed into
 * one buffer, each between its doc and its {@linkplain Checksums checksum}:
 *
 * <pre>
 *   level                     staggered
 *   doc | vector 0 | crc      doc | vector 0 | crc
 *   doc | vector 1 | crc         doc | vector 1 | crc
 *   doc | vector 2 | crc            doc | vector 2 | crc
 * </pre>
 *
 * Damage to two vectors cancels out if it is alike and falls on the same bytes of the buffer. That
 * cannot happen in both parts, so it takes at least four bits in just the right places. Other
 * damage is missed about once in 2^31 times.
 */
final class Parity {
  /** More would save little, since each member makes the buffer longer. */
  private static final int MAX_MEMBERS = 192;

  private final byte[] bytes;
  private final int vectorBytes;
  private final int staggered;
  private final int[] slots = new int[MAX_MEMBERS];
  private @Nullable Originals source;
  private int members;

  /** From here on, the bytes are all zero. */
  private int used;

  Parity(int vectorBytes) {
    this.vectorBytes = vectorBytes;
    // Between the parts lie a CRC and a doc, and then as much as keeps both equally aligned.
    this.staggered =
        FloatSums.LEVEL
            + Math.ceilDiv(vectorBytes + 2 * Integer.BYTES, CacheLines.LINE_BYTES)
                * CacheLines.LINE_BYTES;
    this.bytes = new byte[staggered + MAX_MEMBERS * FloatSums.STAGGER + vectorBytes];
  }

  /** Sums a group of vectors that lie at these offsets, and makes them members. */
  @SuppressWarnings("ReferenceEquality")
  void sum(FloatSums sums, MemorySegment memory, long[] starts, Originals originals, int[] group)
      throws IOException {
    if (members == MAX_MEMBERS || originals != source) {
      verify();
      source = originals;
    }
    if (members == 0) {
      Arrays.fill(bytes, 0, used, (byte) 0);
      used = 0;
    }
    compute(sums, memory, starts);
    for (int slot : group) {
      int doc = originals.doc(slot);
      int checksum = originals.checksum(slot);
      frame(FloatSums.LEVEL, doc, checksum);
      frame(nextPlace(), doc, checksum);
      slots[members++] = slot;
    }
    // A repeated vector may cancel itself in the level part. Two of those could hide each other's
    // damage in the staggered part, so no member follows one.
    if (group[group.length - 2] == group[group.length - 1]) {
      verify();
    }
  }

  /** Sums a group that has been verified already, or cannot be. */
  void sumOnly(FloatSums sums, MemorySegment memory, long[] starts) throws IOException {
    verify();
    compute(sums, memory, starts);
  }

  private void compute(FloatSums sums, MemorySegment memory, long[] starts) {
    used = Math.max(used, nextPlace() + FloatSums.GROUP * FloatSums.STAGGER + vectorBytes);
    sums.compute(memory, starts, bytes, nextPlace());
  }

  private int nextPlace() {
    return staggered + members * FloatSums.STAGGER;
  }

  /** CRC-32C inverts a message's first four bytes, which are the doc, and its own result. */
  private void frame(int place, int doc, int checksum) {
    FloatSums.xor(bytes, place - Integer.BYTES, ~doc);
    FloatSums.xor(bytes, place + vectorBytes, ~checksum);
  }

  /** Throws unless every member matches its checksum, and makes room for new ones. */
  void verify() throws IOException {
    if (members == 0) {
      return;
    }
    FloatSums.xor(bytes, 0, -1); // undoes the inversion that this CRC is about to make
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, nextPlace() + vectorBytes);
    int count = members;
    members = 0;
    if ((int) crc.getValue() != -1) {
      Originals originals = Objects.requireNonNull(source);
      float[] vector = new float[vectorBytes / Float.BYTES];
      for (int i = 0; i < count; i++) {
        originals.read(slots[i], vector); // names the damaged one
      }
      throw new CorruptIndexException(
          "a vector did not match its checksum, but did when it was read again",
          String.valueOf(originals.file()));
    }
  }

  /** Forgets the members, after a failure that has voided their scores. */
  void clear() {
    members = 0;
  }
}
