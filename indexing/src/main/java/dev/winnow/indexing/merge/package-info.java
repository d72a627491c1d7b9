/** Which segments are merged, when, and on which threads. */
@NullMarked
package dev.winnow.indexing.merge;

import org.jspecify.annotations.NullMarked;
