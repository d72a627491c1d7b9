package dev.winnow.rerank.internal.graph;

import java.io.IOException;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;

/** Stores ascending ints as their count and then their differences, all as vInts. */
public final class SortedInts {
  private SortedInts() {}

  public static int[] read(DataInput in) throws IOException {
    int[] values = new int[in.readVInt()];
    int last = 0;
    for (int i = 0; i < values.length; i++) {
      last += in.readVInt();
      values[i] = last;
    }
    return values;
  }

  public static void write(int[] values, DataOutput out) throws IOException {
    out.writeVInt(values.length);
    int last = 0;
    for (int value : values) {
      out.writeVInt(value - last);
      last = value;
    }
  }
}
