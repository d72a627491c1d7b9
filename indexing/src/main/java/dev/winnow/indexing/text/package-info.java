/**
 * Which words are in a text?
 *
 * <p>A collection has one {@link dev.winnow.indexing.text.TextAnalyzer} for life. The terms that an
 * analyzer gives are a stored format, since records are found only by the terms they were indexed
 * under.
 */
@NullMarked
package dev.winnow.indexing.text;

import org.jspecify.annotations.NullMarked;
