package dev.winnow.indexing.search;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.lucene.search.IndexSearcher;

/** Where a collection's searches get their views and settings. Any thread may call. */
public interface SearchSource {
  /**
   * A view with every visible write. The caller passes it to {@link #release} exactly once.
   *
   * @param wantsGraph whether it is for a search, which makes a graph worth building
   */
  IndexSearcher acquire(boolean wantsGraph) throws IOException;

  void release(IndexSearcher searcher) throws IOException;

  /** What a read that failed in this way should throw. */
  default RuntimeException explain(IOException failure) {
    return new UncheckedIOException(failure);
  }

  /** The collection's settings and calibration. Called on every search. */
  RecallPolicy policy();

  /** Makes these the collection's recall and calibration, durably. */
  void applyTuning(double recall, Calibration calibration) throws IOException;
}
