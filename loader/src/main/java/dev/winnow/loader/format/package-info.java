/**
 * Recognises a file's format, and reads the binary ones. A {@code Source} yields plain values and
 * gives them no meaning.
 */
@NullMarked
package dev.winnow.loader.format;

import org.jspecify.annotations.NullMarked;
