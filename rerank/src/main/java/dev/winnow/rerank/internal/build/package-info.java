/**
 * Arranges the vectors of a new segment: splits them into cells, links them into a graph, and
 * orders them on disk. {@link dev.winnow.rerank.internal.build.Arrangement} shows the steps.
 */
@NullMarked
package dev.winnow.rerank.internal.build;

import org.jspecify.annotations.NullMarked;
