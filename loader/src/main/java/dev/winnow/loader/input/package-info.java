/** What a file is read for. */
@NullMarked
package dev.winnow.loader.input;

import org.jspecify.annotations.NullMarked;
