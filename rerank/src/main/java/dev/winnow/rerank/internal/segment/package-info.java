/** One field of one segment in Winnow's format: its layout, and its parts once opened. Not API. */
@NullMarked
package dev.winnow.rerank.internal.segment;

import org.jspecify.annotations.NullMarked;
