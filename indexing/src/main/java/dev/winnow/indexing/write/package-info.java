/**
 * The write side of a collection.
 *
 * <p>{@code CollectionWriter} takes a write past the {@code WriteThrottle}, checks it and resolves
 * it to whole records. {@code DurableIndex} appends those to the log, syncs, and only then reads
 * them back into Lucene ({@code IndexSession}). {@code SearcherPublisher} publishes the result to
 * searches, and {@code IndexHandle} opens and closes all of that on demand.
 */
@NullMarked
package dev.winnow.indexing.write;

import org.jspecify.annotations.NullMarked;
