/**
 * Which segments are merged, when, and on which threads.
 *
 * <p>{@code MergePlanner} holds the rules and is the place to start. {@code WinnowMergePolicy}
 * applies them for Lucene, {@code MergeBudget} grants each merge its disk and memory, and {@code
 * MergeResources} runs it.
 */
@NullMarked
package dev.winnow.indexing.merge;

import org.jspecify.annotations.NullMarked;
