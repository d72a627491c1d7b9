/**
 * The port, and a request's way from it to a handler. {@code Dispatcher} applies the checks and
 * answers any failure; {@code Exchange} is what a handler sees.
 */
@NullMarked
package dev.winnow.server.http;

import org.jspecify.annotations.NullMarked;
