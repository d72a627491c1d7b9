package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.simd.WalkLoops;
import java.util.Arrays;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.FixedBitSet;

/** A set of ids that is cleared in time proportional to its size, and so can be reused. */
final class Visited {
  /** Clearing this many words in a row costs about as much as listing and clearing one member. */
  private static final int WORDS_PER_MEMBER = 8;

  private long[] words = new long[0];
  private int[] members = new int[1024];
  private int[] isNew = new int[0];
  private int size;

  /** Empties the set, and makes room for ids below {@code limit}. */
  void reset(int limit) {
    int needed = FixedBitSet.bits2words(limit);
    if (words.length < needed) {
      words = new long[ArrayUtil.oversize(needed, Long.BYTES)];
    } else if (isListTooLong()) {
      Arrays.fill(words, 0);
    } else {
      for (int i = 0; i < size; i++) {
        words[members[i] >>> 6] = 0;
      }
    }
    size = 0;
  }

  /**
   * Adds {@code base + nodes[i]} for each i below {@code count}, and moves the nodes that were new
   * to the front. There is no branch on newness, since it cannot be predicted. The moves have a
   * loop of their own, so that the look-ups do not wait for one another in a large set.
   *
   * @param nodes has room for {@link WalkLoops#SLACK} more
   * @return how many were new
   */
  int addAll(int base, int[] nodes, int count) {
    isNew = ArrayUtil.grow(isNew, count + WalkLoops.SLACK);
    for (int i = 0; i < count; i++) {
      int id = base + nodes[i];
      long word = words[id >>> 6];
      words[id >>> 6] = word | (1L << id);
      isNew[i] = (int) (~word >>> id) & 1;
    }
    int fresh = WalkLoops.keep(nodes, isNew, count);
    if (!isListTooLong()) {
      members = ArrayUtil.grow(members, size + fresh);
      for (int i = 0; i < fresh; i++) {
        members[size++] = base + nodes[i];
      }
    }
    return fresh;
  }

  /** Whether the list of members has been given up, since clearing every word now costs less. */
  private boolean isListTooLong() {
    return size > words.length / WORDS_PER_MEMBER;
  }

  boolean contains(int id) {
    return (words[id >>> 6] & 1L << id) != 0;
  }
}
