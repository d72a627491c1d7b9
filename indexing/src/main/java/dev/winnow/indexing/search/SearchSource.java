package dev.winnow.indexing.search;

import dev.winnow.indexing.request.SearchDefaults;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.lucene.search.IndexSearcher;

/** What the write side of a collection lends to its read side. Any thread may call. */
public interface SearchSource {
  /** A view with every visible write. The caller passes it to {@link #release} exactly once. */
  IndexSearcher acquire() throws IOException;

  void release(IndexSearcher searcher) throws IOException;

  /** Hears of each search, as opposed to reads that a graph would not speed up. */
  default void noteSearch() {}

  /** What a read that failed in this way should throw. */
  default RuntimeException explain(IOException failure) {
    return new UncheckedIOException(failure);
  }

  /** The collection's settings, tuning and calibration. Called on every search. */
  RecallPolicy policy();

  /** Makes these the defaults, durably. */
  void storeDefaults(SearchDefaults defaults) throws IOException;
}
