/**
 * One query's search of the codes, by graph or by scan, and its choice of the vectors to rescore.
 * Not API.
 */
@NullMarked
package dev.winnow.rerank.internal.search;

import org.jspecify.annotations.NullMarked;
