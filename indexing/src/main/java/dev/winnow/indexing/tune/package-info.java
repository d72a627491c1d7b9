/** Measures searches against exact search, to find the cheapest depth that reaches a recall. */
@NullMarked
package dev.winnow.indexing.tune;

import org.jspecify.annotations.NullMarked;
