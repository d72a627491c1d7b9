/** Reads full vectors in prefetched batches, verifies them and scores them exactly. Not API. */
@NullMarked
package dev.winnow.rerank.internal.disk;

import org.jspecify.annotations.NullMarked;
