package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.CodeKernel;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Probe} reads of a segment. A kernel may read {@link CodeKernel#OVERREAD_BYTES} past
 * the last head or tail.
 *
 * @param heads by slot; see {@link Quantizer#headBytes}
 * @param tails by slot, if codes are split
 * @param firstEntry the slot of the first cell's entry code. Entry codes use the last center
 */
public record Codes(
    MemorySegment heads,
    MemorySegment tails,
    int firstEntry,
    MemorySegment centers,
    @Nullable CenterCodes centerCodes) {}
