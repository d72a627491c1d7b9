/**
 * The HTTP service. {@link dev.winnow.server.WinnowServer} starts and stops it, and a request goes:
 *
 * <pre>
 * HttpListener   Jetty's port and threads
 * HttpService    asks AccessGuard who calls; FailureReplies answers whatever is thrown
 * Routes         names the route's gate, fields and handler, and takes the gate's permit
 * Exchange       receives the body, which RequestBody parses, and sends the reply
 * ...Handlers    call the collection; a bulk body goes through BulkLoad
 * </pre>
 *
 * <p>A request is parsed, run and answered on one Jetty thread. Threads are never interrupted,
 * since that would close the index's files under them.
 */
@NullMarked
package dev.winnow.server;

import org.jspecify.annotations.NullMarked;
