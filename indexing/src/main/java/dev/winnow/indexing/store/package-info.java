/**
 * What a data directory holds and where: settings, commits, the write-ahead log and snapshots, and
 * the durable file operations that write them.
 */
@NullMarked
package dev.winnow.indexing.store;

import org.jspecify.annotations.NullMarked;
