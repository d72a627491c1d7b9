/**
 * One {@code Source} for each file format. A source yields plain values and gives them no meaning.
 */
@NullMarked
package dev.winnow.loader.format;

import org.jspecify.annotations.NullMarked;
