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
 * <p>Every write is an upsert under an id that the files determine, so sending a row twice is
 * harmless. Retrying and resuming both rest on that.
 */
@NullMarked
package dev.winnow.loader;

import org.jspecify.annotations.NullMarked;
