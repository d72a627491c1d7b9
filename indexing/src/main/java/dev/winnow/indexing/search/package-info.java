/**
 * Which records answer a search? {@link dev.winnow.indexing.search.CollectionSearcher} is the read
 * side of one collection. It opens a {@code ReadContext} on one view and takes a {@code Search}
 * through its steps: candidates from {@code NearestVectors}, {@code TextScorer} or the caller,
 * their scores from {@code Scoring}, then groups, diversity and the page, and last the fetch.
 */
@NullMarked
package dev.winnow.indexing.search;

import org.jspecify.annotations.NullMarked;
