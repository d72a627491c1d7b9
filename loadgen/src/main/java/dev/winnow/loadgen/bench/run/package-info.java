/** One run of the benchmark, and its report. */
@NullMarked
package dev.winnow.loadgen.bench.run;

import org.jspecify.annotations.NullMarked;
