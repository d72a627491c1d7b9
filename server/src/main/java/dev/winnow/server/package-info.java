/**
 * The HTTP service. {@link dev.winnow.server.WinnowServer} starts and stops it, and a request goes:
 *
 * <pre>
 * HttpListener   Jetty's port and threads
 * HttpService    asks AccessGuard who calls; FailureReplies answers whatever is thrown
 * Routes         names the route's gate, parser and handler
 * Exchange       receives the body, takes a permit, parses, calls the handler and replies
 * ...Handlers    call the collection; a bulk body goes through BulkLoad
 * </pre>
 *
 * <p>A request is parsed, run and answered on one Jetty thread. Threads are never interrupted,
 * since that would close the index's files under them.
 */
@NullMarked
package dev.winnow.server;

import org.jspecify.annotations.NullMarked;
