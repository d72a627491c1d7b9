/**
 * Strict reading of requests' JSON and streamed writing of replies, with {@code Problem}, the form
 * that every failure takes.
 */
@NullMarked
package dev.winnow.server.json;

import org.jspecify.annotations.NullMarked;
