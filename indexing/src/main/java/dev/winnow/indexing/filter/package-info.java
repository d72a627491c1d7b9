/**
 * Which records match a filter?
 *
 * <p>{@link dev.winnow.indexing.filter.MetadataFields} turns schemaless metadata into terms and
 * points, {@link dev.winnow.indexing.filter.RecordFilter} is the parsed question, and {@link
 * dev.winnow.indexing.filter.FilterCache} answers it with one bit set for each segment, which
 * {@link dev.winnow.indexing.filter.SegmentMatcher} works out.
 */
@NullMarked
package dev.winnow.indexing.filter;

import org.jspecify.annotations.NullMarked;
