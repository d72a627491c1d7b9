/**
 * Stores, changes and recovers collections of records. Start at {@link
 * dev.winnow.indexing.Catalog}, which owns each {@link dev.winnow.indexing.VectorCollection}. A
 * collection joins its write side, {@code write}, to its read side, {@code search}.
 */
@NullMarked
package dev.winnow.indexing;

import org.jspecify.annotations.NullMarked;
