/**
 * Which records answer a search? {@link dev.winnow.indexing.search.CollectionSearcher} is the read
 * side of one collection. It opens a {@code ReadContext} on one view and takes a {@code Search}
 * through its steps: the nearest vectors, a {@code Ranker} if there is more to the score or there
 * are groups, then diversity and the page, and last the fetch.
 */
@NullMarked
package dev.winnow.indexing.search;

import org.jspecify.annotations.NullMarked;
