package dev.winnow.rerank.internal.graph;

import java.io.IOException;
import java.util.Arrays;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;

/**
 * Groups of slots whose vectors are the same, but for rounding. Thousands of copies of one vector
 * would fill every beam and hide the rest of the graph, so only a group's first slot, its
 * <em>leader</em>, is a node. The others follow it directly, and share its estimate.
 *
 * @param leaders of the groups of two or more, in ascending order
 * @param ends the slot after each group
 */
@SuppressWarnings("ArrayRecordComponent")
public record Copies(int[] leaders, int[] ends) {
  public static Copies read(DataInput in) throws IOException {
    return new Copies(SortedInts.read(in), SortedInts.read(in));
  }

  public void write(DataOutput out) throws IOException {
    SortedInts.write(leaders, out);
    SortedInts.write(ends, out);
  }

  public boolean isEmpty() {
    return leaders.length == 0;
  }

  /** The first slot of the group that {@code slot} is in, or else that slot. */
  public int leader(int slot) {
    int group = Arrays.binarySearch(leaders, slot);
    return group < -1 && slot < ends[-2 - group] ? leaders[-2 - group] : slot;
  }

  /** The slot after the last copy of {@code leader}. */
  public int end(int leader) {
    int group = Arrays.binarySearch(leaders, leader);
    return group < 0 ? leader + 1 : ends[group];
  }
}
