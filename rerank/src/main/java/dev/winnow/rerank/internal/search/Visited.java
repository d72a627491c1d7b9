package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.simd.WalkLoops;
import java.util.Arrays;
import org.apache.lucene.util.ArrayUtil;

/** A set of ids that is cleared in time proportional to its size, and so can be reused. */
final class Visited {
  /** Clearing this many words in a row costs about as much as listing and clearing one member. */
  private static final int WORDS_PER_MEMBER = 16;

  private int[] words = new int[0];
  private int[] members = new int[1024];
  private int[] wasThere = new int[0];
  private int size;

  /** Empties the set, and makes room for ids below {@code limit}. */
  void reset(int limit) {
    int needed = Math.ceilDiv(limit, Integer.SIZE);
    if (words.length < needed) {
      words = new int[ArrayUtil.oversize(needed, Integer.BYTES)];
    } else if (isListTooLong()) {
      Arrays.fill(words, 0);
    } else {
      for (int i = 0; i < size; i++) {
        words[members[i] >>> 5] = 0;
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
    wasThere = ArrayUtil.grow(wasThere, count + WalkLoops.SLACK);
    mark(words, base, nodes, count, wasThere);
    int fresh = WalkLoops.keepEven(nodes, wasThere, count);
    if (!isListTooLong()) {
      members = ArrayUtil.grow(members, size + fresh);
      for (int i = 0; i < fresh; i++) {
        members[size++] = base + nodes[i];
      }
    }
    return fresh;
  }

  /** The lowest bit of each of {@code wasThere} is the one that the set had before. */
  private static void mark(int[] words, int base, int[] nodes, int count, int[] wasThere) {
    for (int i = 0; i < count; i++) {
      int id = base + nodes[i];
      int word = words[id >>> 5];
      words[id >>> 5] = word | (1 << id);
      wasThere[i] = word >>> id;
    }
  }

  /** Whether the list of members has been given up, since clearing every word now costs less. */
  private boolean isListTooLong() {
    return size > words.length / WORDS_PER_MEMBER;
  }

  boolean contains(int id) {
    return (words[id >>> 5] & 1 << id) != 0;
  }
}
