package dev.winnow.server;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.SearchCancelledException;
import dev.winnow.server.Problem.Kind;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.exc.JacksonIOException;

/**
 * Answers whatever a handler throws, and logs what is not the client's doing. So a handler neither
 * catches nor logs. Thread-safe.
 */
final class FailureReplies {
  private static final Logger LOG = LoggerFactory.getLogger(HttpService.class);

  /** In the metrics, the status of a request whose reply could not be finished. */
  static final int ABORTED = 499;

  private static final int MAX_REMEMBERED_DAMAGE = 1_000;

  private final Map<Kind, LogThrottle> throttles = new ConcurrentHashMap<>();
  private final Set<String> loggedDamage = ConcurrentHashMap.newKeySet();

  /** Ends the request, and returns the status to count it under. */
  int answer(Route route, Exchange exchange, Throwable failure) {
    boolean begun = exchange.output.hasBegun();
    boolean cancelled = failure instanceof SearchCancelledException;
    boolean unwritable = failure instanceof IOException || failure instanceof JacksonIOException;
    if ((cancelled && (begun || !exchange.service.isCutOff())) || (unwritable && begun)) {
      LOG.debug("a client of {} left before the end of its reply", route.path(), failure);
      return abort(exchange, failure);
    }
    Problem problem = Problem.from(failure);
    if (cancelled) {
      problem = Problem.stopping();
    } else if (problem.kind == Kind.INTERNAL && exchange.service.isCutOff()) {
      LOG.warn("{} {} failed as the server stopped", route.method(), route.path(), failure);
      problem = Problem.stopping();
    } else if (failure instanceof StoreException.Damaged damage) {
      logOnce(route, damage);
    } else if (problem.kind == Kind.INTERNAL || begun) {
      LOG.error("{} {} failed", route.method(), route.path(), failure);
    } else if (isFaultOfTheStore(failure)) {
      logSparingly(route, problem.kind, failure);
    }
    return begun ? abort(exchange, failure) : refuse(route, exchange, problem);
  }

  private static boolean isFaultOfTheStore(Throwable failure) {
    return failure instanceof StoreException.IoFailure
        || failure instanceof StoreException.DiskFull;
  }

  /** Damage stays until it is repaired, and fails each request that meets it in the same words. */
  private void logOnce(Route route, StoreException.Damaged damage) {
    String message = String.valueOf(damage.getMessage());
    if (!loggedDamage.contains(message) && logSparingly(route, Kind.DAMAGED, damage)) {
      if (loggedDamage.size() >= MAX_REMEMBERED_DAMAGE) {
        loggedDamage.clear();
      }
      loggedDamage.add(message);
    }
  }

  /**
   * A full or failing disk fails every write in the same way, and the log may be on that disk.
   *
   * @return whether this failure was logged
   */
  private boolean logSparingly(Route route, Kind kind, Throwable failure) {
    long skipped = throttles.computeIfAbsent(kind, _ -> new LogThrottle(1)).claimLine();
    if (skipped >= 0) {
      String more = skipped == 0 ? "" : ", as did " + skipped + " requests that were not logged";
      LOG.error("{} {} failed{}", route.method(), route.path(), more, failure);
    }
    return skipped >= 0;
  }

  private int refuse(Route route, Exchange exchange, Problem problem) {
    exchange.service.metrics.refused(problem.kind);
    try {
      boolean stillSending = !exchange.input.isComplete();
      if (stillSending) {
        exchange.output.header("Connection", "close");
      }
      send(problem, route, exchange);
      if (stillSending && problem.kind != Kind.REQUEST_TIMEOUT) {
        exchange.input.discard(Duration.ofSeconds(exchange.service.isCutOff() ? 1 : 5));
      }
      return problem.status;
    } catch (IOException | JacksonIOException gone) {
      return abort(exchange, gone);
    }
  }

  private static void send(Problem problem, Route route, Exchange exchange) throws IOException {
    if (problem.kind.isTransient()) {
      exchange.output.header("Retry-After", "1");
    }
    if (problem.kind == Kind.UNAUTHORIZED) {
      exchange.output.header("WWW-Authenticate", "Bearer realm=\"winnow\"");
    }
    Exchange.Applied applied = route.isBulk() ? exchange.tally().applied() : exchange.applied();
    // The detail of a 422 already says what became of every line.
    Problem told =
        applied == null || problem.kind == Kind.LINES_REFUSED
            ? problem
            : new Problem(problem.kind, problem.detail + "; " + applied.sentence());
    JsonObject document =
        json -> {
          told.writeFields(json);
          if (applied != null) {
            applied.fields().writeFields(json);
          }
        };
    exchange.output.send(problem.status, Problem.CONTENT_TYPE, document::writeTo);
  }

  private static int abort(Exchange exchange, Throwable cause) {
    exchange.output.cut(cause);
    return ABORTED;
  }

  /** Answers a request that Jetty refused before any route saw it. */
  static boolean answerProtocolError(Request request, Response response, Callback done) {
    int status = response.getStatus();
    Kind kind =
        switch (status) {
          case 404 -> Kind.NOT_FOUND;
          case 405 -> Kind.METHOD_NOT_ALLOWED;
          case 408 -> Kind.REQUEST_TIMEOUT;
          case 413, 414, 431 -> Kind.TOO_LARGE;
          case 500 -> Kind.INTERNAL;
          case 503 -> Kind.UNAVAILABLE;
          default -> Kind.INVALID_REQUEST;
        };
    String detail =
        kind == Kind.INTERNAL
            ? "the server failed; its log has the details"
            : "the HTTP request was refused: " + request.getAttribute(ErrorHandler.ERROR_MESSAGE);
    JsonObject document = new Problem(kind, status, detail)::writeFields;
    var bytes = new ByteArrayOutputStream();
    document.writeTo(bytes);
    response.getHeaders().put(HttpHeader.CONTENT_TYPE, Problem.CONTENT_TYPE);
    // Jetty closes the connection after a request that it could not parse. Unless the client is
    // told, it sends its next request there and gets no reply.
    response.getHeaders().put(HttpHeader.CONNECTION, "close");
    response.write(true, ByteBuffer.wrap(bytes.toByteArray()), done);
    return true;
  }
}
