/**
 * Reads any bytes of an index the way that vectors are read: as one batch, with the same plan of
 * pages, the same backoff policies and the same cap on bytes in flight.
 */
@NullMarked
package dev.winnow.rerank.read;

import org.jspecify.annotations.NullMarked;
