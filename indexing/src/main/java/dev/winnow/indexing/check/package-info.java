/** Finds damage in a collection's files, remembers it, and mends what can be mended. */
@NullMarked
package dev.winnow.indexing.check;

import org.jspecify.annotations.NullMarked;
