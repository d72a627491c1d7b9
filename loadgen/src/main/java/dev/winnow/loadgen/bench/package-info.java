/**
 * Compares read paths in one process, at equal recall, with a chosen share of the vectors on disk.
 *
 * <pre>
 *  Dataset ─► IndexCache ─► Frontier ─► Clients ─────────────────► BenchReport
 *             builds or     settings    pick the fastest of them   table, JSON
 *             reuses        that reach  and time it, while         and chart
 *                           the recall  Residency holds the regime
 * </pre>
 *
 * <p>An <i>index kind</i> is a way to store vectors; an <i>engine</i> is a way to search one kind;
 * a <i>regime</i> is the percentage of the full vectors' pages that is out of memory when a query
 * starts. {@link dev.winnow.loadgen.bench.Bench} is the entry point, and {@link
 * dev.winnow.loadgen.bench.IndexKind} the way to add a rival.
 */
@NullMarked
package dev.winnow.loadgen.bench;

import org.jspecify.annotations.NullMarked;
