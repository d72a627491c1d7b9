/** A graph over codes: how its links are stored, and a query's walk of them. Not API. */
@NullMarked
package dev.winnow.rerank.internal.graph;

import org.jspecify.annotations.NullMarked;
