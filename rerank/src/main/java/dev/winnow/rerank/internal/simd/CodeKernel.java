package dev.winnow.rerank.internal.simd;

import java.lang.foreign.MemorySegment;

/**
 * A rounded query, laid out for multiplying it by codes of one layout. The query's values are
 * integers, and a code's are odd ones. For one thread.
 */
public sealed interface CodeKernel permits BitPlanes, Nibbles, LongNibbles {
  /** A kernel may read, and ignore, this much past the end of a code's values. */
  int OVERREAD_BYTES = 64;

  /** The largest product that any code can have with the query. */
  int bestProduct();

  /** For the codes at the first {@code count} offsets, half of what their products lack of that. */
  void distances(MemorySegment codes, long[] offsets, int count, int[] distances);
}
