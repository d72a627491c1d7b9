/** Reads the ids, text and metadata of format 1, until its segments have been rewritten. */
@NullMarked
package dev.winnow.indexing.backward;

import org.jspecify.annotations.NullMarked;
