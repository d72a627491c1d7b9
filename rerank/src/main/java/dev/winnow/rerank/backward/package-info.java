/**
 * Reads segments of format 1, which version 0.1.0 wrote. It gives their full vectors and ignores
 * their codes and graphs, so such a segment is scanned exactly until a merge rewrites it. Not API.
 */
@NullMarked
package dev.winnow.rerank.backward;

import org.jspecify.annotations.NullMarked;
