/**
 * The values that callers exchange with a catalog and its collections: settings, changes, figures
 * and failures. Those of reads are in {@code search}.
 */
@NullMarked
package dev.winnow.indexing.model;

import org.jspecify.annotations.NullMarked;
