/** Measures how fast and how right a search is. */
@NullMarked
package dev.winnow.loadgen;

import org.jspecify.annotations.NullMarked;
