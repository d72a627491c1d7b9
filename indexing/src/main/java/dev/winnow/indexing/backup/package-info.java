/**
 * Keeps a whole data directory in an object store, and brings it back.
 *
 * <pre>
 * Primary ──► data/    index files in parts, and pieces of logs ──► Mirror ──► Follower, restore
 *        └──► Journal  numbered steps that say what those are   ──┘
 * </pre>
 *
 * <p>A step is written only if its number is free, and that is all the coordination there is.
 */
@NullMarked
package dev.winnow.indexing.backup;

import org.jspecify.annotations.NullMarked;
