/** Finds the settings that reach a recall, holds the page cache in a regime, and times queries. */
@NullMarked
package dev.winnow.loadgen.bench.measure;

import org.jspecify.annotations.NullMarked;
