/** The write-ahead log: a collection's changes since its last commit. */
@NullMarked
package dev.winnow.indexing.log;

import org.jspecify.annotations.NullMarked;
