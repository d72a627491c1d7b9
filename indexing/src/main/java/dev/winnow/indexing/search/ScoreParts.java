package dev.winnow.indexing.search;

import org.jspecify.annotations.Nullable;

/**
 * What a hit's score was made from, where that is more than one thing. A part that the search does
 * not have is null.
 *
 * @param vector the exact score under the collection's metric
 * @param text the BM25 score
 * @param boost the sum of the boost terms
 * @param tokens the exact MaxSim
 */
public record ScoreParts(
    @Nullable Float vector, @Nullable Float text, @Nullable Float boost, @Nullable Float tokens) {
  static final ScoreParts NONE = new ScoreParts(null, null, null, null);
}
