/**
 * Which segments are merged, when, and on which threads.
 *
 * <p>{@code MergePlanner} holds the rules and is the place to start. {@code PlannedMerges} applies
 * them for Lucene, {@code MergeRoom} grants each merge its disk and memory, and {@code
 * BackgroundMerges} runs it.
 */
@NullMarked
package dev.winnow.indexing.merge;

import org.jspecify.annotations.NullMarked;
