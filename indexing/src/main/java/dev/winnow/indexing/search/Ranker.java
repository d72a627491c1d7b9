package dev.winnow.indexing.search;

import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Finds the best documents by a search's score. It is asked again for each round of groups. */
interface Ranker {
  /** What to rank by. The last two add up to the first. */
  enum Part {
    WHOLE,
    /** What the vector and the boosts give. */
    NEARNESS,
    /** What the text gives. Documents that get nothing from it are left out. */
    WORDS
  }

  /** The best n among some documents, or among all for null; fewer only if no more qualify. */
  Ranking best(Part part, int n, @Nullable DocFilter among) throws IOException;
}
