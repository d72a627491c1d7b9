/** The built-in kinds of index: Winnow's and stock Lucene's. */
@NullMarked
package dev.winnow.loadgen.bench.engine;

import org.jspecify.annotations.NullMarked;
