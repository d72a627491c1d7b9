/**
 * Measures which effort gives a recall on one index and its queries, for the lowest p99. Start at
 * {@link dev.winnow.rerank.recall.Calibrator}.
 */
@NullMarked
package dev.winnow.rerank.recall;

import org.jspecify.annotations.NullMarked;
