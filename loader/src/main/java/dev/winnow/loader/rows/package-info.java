/**
 * Reads records from a user's files. {@link dev.winnow.loader.rows.RowReader} streams them, and
 * {@link dev.winnow.loader.rows.VectorFiles} reads a whole file of vectors or of true neighbours.
 *
 * <pre>
 * Input       a file's bytes, decompressed; TextInput decodes them
 *   ▼
 * Source      one for each format, chosen by Format; gives a map or an array for each row
 *   ▼
 * Table       joins the files; Columns decides which values are the id, the vector and the text
 *   ▼
 * RowReader   joins vectors with a records file; Values checks each part of the Row
 * </pre>
 */
@NullMarked
package dev.winnow.loader.rows;

import org.jspecify.annotations.NullMarked;
