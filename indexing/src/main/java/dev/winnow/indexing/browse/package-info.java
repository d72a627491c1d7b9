/**
 * Which records are there? Pages of them by id, the counts of a key's values, and all of them as a
 * stream. Nothing here ranks.
 */
@NullMarked
package dev.winnow.indexing.browse;

import org.jspecify.annotations.NullMarked;
