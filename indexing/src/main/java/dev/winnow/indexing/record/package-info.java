/**
 * How a record lies in the index and how it is read back. {@link
 * dev.winnow.indexing.record.DocumentLayout} is the stored format that the write and read sides
 * both follow. Its columns hold ids and bodies, and {@link
 * dev.winnow.indexing.record.VerifyingDirectory} guards the indexes that Lucene writes for it.
 */
@NullMarked
package dev.winnow.indexing.record;

import org.jspecify.annotations.NullMarked;
