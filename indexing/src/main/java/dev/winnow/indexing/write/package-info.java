/**
 * The write side of a collection.
 *
 * <p>A write is checked and resolved to whole records ({@code WriteResolver}), appended to the log
 * and synced, and only then read back from the log into Lucene ({@code IndexSession}). {@code
 * DurableIndex} orders those steps and recovers from their failures, and {@code SearcherPublisher}
 * publishes the result to searches.
 */
@NullMarked
package dev.winnow.indexing.write;

import org.jspecify.annotations.NullMarked;
