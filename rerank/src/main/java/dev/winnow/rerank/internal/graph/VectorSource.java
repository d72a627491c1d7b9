package dev.winnow.rerank.internal.graph;

import java.io.IOException;
import java.util.List;

/**
 * The vectors that go into a new segment, numbered from zero in the order cheapest to read. For one
 * thread.
 */
public interface VectorSource {
  int size();

  /** The vector's doc in the new segment. */
  int doc(int id);

  /**
   * The vectors {@code ids[from..to)}. They stay valid, and the caller does not change them. The
   * source may start reading those that follow in {@code ids}.
   */
  List<float[]> read(int[] ids, int from, int to) throws IOException;
}
