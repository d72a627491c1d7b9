package dev.winnow.indexing.search;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.request.SearchDefaults;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;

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

  /** The collection's settings. Called on every search. */
  CollectionSpec settings();

  /** The tuned defaults, or null if there are none. Called on every search. */
  @Nullable SearchDefaults defaults();

  /** Makes these the defaults, durably. */
  void storeDefaults(SearchDefaults defaults) throws IOException;
}
