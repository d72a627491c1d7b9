package dev.winnow.loadgen.bench;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** An index ready to be searched. Any thread may search it until it is closed. */
public interface OpenIndex extends Closeable {
  /** Where the full vectors lie: the bytes that a regime makes cold. All else stays in memory. */
  List<Extent> originals() throws IOException;

  /**
   * The ways to run one of this kind's engines, each with fresh state. All give the same hits, and
   * the fastest in a regime is the one measured.
   */
  List<Variant> variants(String engine);

  /** Called once the engines have run for a while in a new regime, and before they are timed. */
  default void adapt() {}

  /** A range of bytes in a file. */
  record Extent(Path file, long offset, long length) {}

  /** A way to run an engine, such as inline or on the executor. */
  record Variant(String name, Searcher searcher) {}

  /**
   * The two knobs of a search.
   *
   * @param candidates how many full vectors are read and scored exactly
   * @param ef the width of the graph search that picks them; at least {@code candidates}
   */
  record Setting(int candidates, int ef) {}

  /**
   * What a search found.
   *
   * @param rows the nearest vectors, as row numbers of the indexed array
   * @param wastedPages the pages that it prefetched and never read
   */
  @SuppressWarnings("ArrayRecordComponent") // Built inside the timed call; never compared.
  record Hits(int[] rows, long wastedPages) {}

  /** The call that is timed. Thread-safe. */
  @FunctionalInterface
  interface Searcher {
    /** Finds the {@code k} nearest vectors, without changing {@code query}. */
    Hits search(float[] query, int k, Setting setting) throws IOException;
  }
}
