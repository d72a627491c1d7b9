package dev.winnow.indexing.search;

import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A search that can be run again, deeper or among other documents. */
interface Retriever {
  /** The best n among some documents, or among all for null; fewer only if no more qualify. */
  Ranking best(int n, @Nullable DocFilter among) throws IOException;
}
