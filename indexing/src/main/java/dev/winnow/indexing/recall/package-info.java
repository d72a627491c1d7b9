/**
 * What a collection has learnt about its own recall, and the effort that follows from it. These are
 * values only; {@code tune} does the measuring.
 */
@NullMarked
package dev.winnow.indexing.recall;

import org.jspecify.annotations.NullMarked;
