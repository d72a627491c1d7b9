/**
 * Streams files into a collection.
 *
 * <pre>
 * RowReader ─► RowBatch ─► Sender (a few at once) ─► /bulk
 *                            │ results, in the order read
 *                            ▼
 *               RefusedRows, Checkpoint, progress
 * </pre>
 *
 * <p>The files determine each row's id, so sending rows again in their order gives the same
 * records. Retrying and resuming both rest on that.
 */
@NullMarked
package dev.winnow.loader;

import org.jspecify.annotations.NullMarked;
