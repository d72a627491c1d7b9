/** What a data directory holds and where, and snapshots of it. */
@NullMarked
package dev.winnow.indexing.files;

import org.jspecify.annotations.NullMarked;
