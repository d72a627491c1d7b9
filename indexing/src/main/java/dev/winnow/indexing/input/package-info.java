/** How every other package refuses what a user sent. It depends on none of them. */
@NullMarked
package dev.winnow.indexing.input;

import org.jspecify.annotations.NullMarked;
