/**
 * The HTTP service. {@link dev.winnow.server.WinnowServer} starts and stops it, and a request goes:
 *
 * <pre>
 * HttpService    finds the route, asks AccessGuard who calls, and has FailureReplies answer a throw
 * Routes         names each route's fields and handler, and waits at its Gate or the Scheduler
 * Exchange       receives the body, which RequestBody parses, and sends the reply
 * ...Handlers    call the collection and shape the reply; a bulk body goes to BulkLoad
 * </pre>
 *
 * <p>A request is parsed, run and answered on one Jetty thread. Threads are never interrupted,
 * since that would close the index's files under them.
 */
@NullMarked
package dev.winnow.server;

import org.jspecify.annotations.NullMarked;
