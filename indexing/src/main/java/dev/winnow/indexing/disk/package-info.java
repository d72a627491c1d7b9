/** The file system: durable file operations, free space, and what its failures mean. */
@NullMarked
package dev.winnow.indexing.disk;

import org.jspecify.annotations.NullMarked;
