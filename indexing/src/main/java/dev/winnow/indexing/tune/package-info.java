/** Calibrates collections: in the background, and on a user's queries against exact answers. */
@NullMarked
package dev.winnow.indexing.tune;

import org.jspecify.annotations.NullMarked;
