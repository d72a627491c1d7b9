package dev.winnow.rerank.internal.graph;

/** One level of a graph: for each row, the nodes that it links to. */
public sealed interface Links permits FixedRows, PackedRows {
  /** The most links that a row can have. */
  int maxLinks();

  /** Copies a row to {@code target}, which has room for a full one. Returns where it ends. */
  int append(int row, int[] target, int at);

  /** Reads a row's first and last bytes, to bring it into the cache. */
  int touch(int row);
}
