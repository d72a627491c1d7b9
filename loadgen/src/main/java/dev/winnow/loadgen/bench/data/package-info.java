/** A benchmark's vectors, their true neighbours, and the indexes that are kept between runs. */
@NullMarked
package dev.winnow.loadgen.bench.data;

import org.jspecify.annotations.NullMarked;
