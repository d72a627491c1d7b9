package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.Activity;
import java.io.IOException;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ReferenceManager;
import org.apache.lucene.util.IOFunction;

/** An open index as searches need it, whether this server writes it or follows it. */
public sealed interface OpenIndex permits DurableIndex, FollowedIndex {
  ReferenceManager<IndexSearcher> views();

  /** A view for a read, which the caller releases. */
  default IndexSearcher acquire() throws IOException {
    return views().acquire();
  }

  /** Runs on the current view, even one that damage keeps from being renewed. */
  default <T> T peek(IOFunction<IndexSearcher, T> reading) throws IOException {
    IndexSearcher view = views().acquire();
    try {
      return reading.apply(view);
    } finally {
      views().release(view);
    }
  }

  Activity activity();
}
