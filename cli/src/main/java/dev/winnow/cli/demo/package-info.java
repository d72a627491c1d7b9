/** The server and the vectors of {@code winnow demo}. */
@NullMarked
package dev.winnow.cli.demo;

import org.jspecify.annotations.NullMarked;
