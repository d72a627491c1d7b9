/**
 * Starts and stops the service. {@link dev.winnow.server.WinnowServer} wires the packages below
 * together: {@code http} takes each request through {@code access} and {@code limits} to its
 * handler in {@code api}.
 *
 * <p>A request is parsed, run and answered on one Jetty thread. Threads are never interrupted,
 * since that would close the index's files under them.
 */
@NullMarked
package dev.winnow.server;

import org.jspecify.annotations.NullMarked;
