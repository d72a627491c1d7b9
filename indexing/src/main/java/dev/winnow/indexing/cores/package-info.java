/** Shares the processors between searches, which come first, and the work of indexing. */
@NullMarked
package dev.winnow.indexing.cores;

import org.jspecify.annotations.NullMarked;
