/** Turns the lines of a bulk body into writes, in bounded memory. */
@NullMarked
package dev.winnow.server.bulk;

import org.jspecify.annotations.NullMarked;
