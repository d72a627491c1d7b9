/**
 * Keeps the collections in use open and the idle ones closed, so that mappings, descriptors and
 * heap do not grow with the number of collections.
 */
@NullMarked
package dev.winnow.indexing.open;

import org.jspecify.annotations.NullMarked;
