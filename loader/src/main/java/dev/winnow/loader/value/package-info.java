/** Turns what a file holds, such as a printed list or a CSV cell, into the parts of a record. */
@NullMarked
package dev.winnow.loader.value;

import org.jspecify.annotations.NullMarked;
