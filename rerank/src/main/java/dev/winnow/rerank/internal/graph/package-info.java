/**
 * Splits a new segment's vectors into cells, links them into a graph and packs the links. {@link
 * dev.winnow.rerank.internal.graph.Arrangement} shows the steps. Not API.
 */
@NullMarked
package dev.winnow.rerank.internal.graph;

import org.jspecify.annotations.NullMarked;
