/** The tables, charts and JSON that the reports of {@code bench} and {@code traffic} share. */
@NullMarked
package dev.winnow.loadgen;

import org.jspecify.annotations.NullMarked;
