/**
 * Late interaction: how a document's token vectors are stored, and how MaxSim finds the best of
 * some documents while reading few of them whole. Where the bytes lie is the caller's business.
 */
@NullMarked
package dev.winnow.rerank.token;

import org.jspecify.annotations.NullMarked;
