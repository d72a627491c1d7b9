/** The vectors of {@code winnow demo}, which the long checks use too. */
@NullMarked
package dev.winnow.cli.demo;

import org.jspecify.annotations.NullMarked;
