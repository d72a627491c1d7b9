/**
 * Which records answer a search? {@link dev.winnow.indexing.search.CollectionSearcher} is the read
 * side of one collection.
 */
@NullMarked
package dev.winnow.indexing.search;

import org.jspecify.annotations.NullMarked;
