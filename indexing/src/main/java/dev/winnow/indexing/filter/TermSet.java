package dev.winnow.indexing.filter;

import java.util.Arrays;
import java.util.Collection;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.RamUsageEstimator;

/**
 * An immutable set of byte strings, sorted as Lucene sorts terms and packed into one array. A long
 * {@code $in} list so takes about as much heap as its JSON text, and no choice of values can make
 * it slow, as colliding hashes would.
 */
final class TermSet {
  private final byte[] bytes;

  /** Member i lies between {@code offsets[i]} and {@code offsets[i + 1]}. */
  private final int[] offsets;

  TermSet(Collection<byte[]> members) {
    byte[][] sorted = members.toArray(byte[][]::new);
    Arrays.sort(sorted, Arrays::compareUnsigned);
    int distinct = 0;
    int length = 0;
    for (byte[] member : sorted) {
      if (distinct == 0 || !Arrays.equals(member, sorted[distinct - 1])) {
        sorted[distinct++] = member;
        length += member.length;
      }
    }
    bytes = new byte[length];
    offsets = new int[distinct + 1];
    for (int i = 0; i < distinct; i++) {
      System.arraycopy(sorted[i], 0, bytes, offsets[i], sorted[i].length);
      offsets[i + 1] = offsets[i] + sorted[i].length;
    }
  }

  int size() {
    return offsets.length - 1;
  }

  /** A view of one member, which the caller must not change. */
  BytesRef get(int index) {
    return new BytesRef(bytes, offsets[index], offsets[index + 1] - offsets[index]);
  }

  /** The index of the first member that is not less than the term, or the size if none is. */
  int ceiling(BytesRef term) {
    int low = 0;
    int high = size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (get(middle).compareTo(term) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  boolean contains(BytesRef term) {
    int index = ceiling(term);
    return index < size() && get(index).bytesEquals(term);
  }

  long heapBytes() {
    return RamUsageEstimator.sizeOf(bytes) + RamUsageEstimator.sizeOf(offsets);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof TermSet that
        && Arrays.equals(offsets, that.offsets)
        && Arrays.equals(bytes, that.bytes);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(bytes) + Arrays.hashCode(offsets);
  }

  @Override
  public String toString() {
    return size() + " terms";
  }
}
