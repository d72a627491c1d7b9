/**
 * {@link dev.winnow.loader.rows.RowReader} streams records from files, and {@link
 * dev.winnow.loader.rows.VectorFiles} reads a whole file of vectors or of true neighbours. {@code
 * Columns} decides which of a row's values are its id, vector and text.
 */
@NullMarked
package dev.winnow.loader.rows;

import org.jspecify.annotations.NullMarked;
