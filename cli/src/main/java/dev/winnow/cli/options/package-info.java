/** Options that several commands share, and how their values are spelled. */
@NullMarked
package dev.winnow.cli.options;

import org.jspecify.annotations.NullMarked;
