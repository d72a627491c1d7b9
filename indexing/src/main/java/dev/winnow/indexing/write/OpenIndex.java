package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.Activity;
import java.io.IOException;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.IOFunction;

/** An open index as searches need it, whether this server writes it or follows it. */
public sealed interface OpenIndex permits DurableIndex, FollowedIndex {
  /** A view for a read, which the caller releases. */
  IndexSearcher acquire() throws IOException;

  /** Runs on the current view, even one that damage keeps from being renewed. */
  <T> T peek(IOFunction<IndexSearcher, T> reading) throws IOException;

  Activity activity();
}
