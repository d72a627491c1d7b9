/**
 * Sends the server requests of its own before it is ready, so that no user's request runs code that
 * the JVM has not yet loaded and compiled. {@link dev.winnow.server.warmup.WarmUp} is the way in.
 */
@NullMarked
package dev.winnow.server.warmup;

import org.jspecify.annotations.NullMarked;
