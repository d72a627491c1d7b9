package dev.winnow.server;

import java.io.IOException;
import java.util.List;
import org.eclipse.jetty.http.HttpMethod;

/**
 * One method on one path.
 *
 * @param parameters the query parameters that it takes. Others are refused, except on a route that
 *     needs no key: probes and browsers add their own.
 */
record Route(
    HttpMethod method, String path, Access access, List<String> parameters, Handler handler) {

  /** Parses, calls and replies. It fails by throwing. */
  @FunctionalInterface
  interface Handler {
    void handle(Exchange exchange) throws IOException;
  }

  /** Whether every reply, a refusal too, says how many lines were applied. */
  boolean isBulk() {
    return path.endsWith("/bulk");
  }
}
