package dev.winnow.server;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.concurrent.CompletionException;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpHeaderValue;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.HttpVersion;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.BufferUtil;

/**
 * Finds out whether a client still waits for its reply. It stays on the request's thread.
 *
 * <p>Jetty does not read a connection while its request runs, so this does, without waiting. The
 * end of the input is not proof enough, since a client may close its sending side alone. Writing
 * tells the two apart: a socket that is wholly closed answers with a reset, and the next write
 * fails. What is written is {@code 102 Processing}, which an HTTP/1.1 client must skip.
 */
final class ClientWatch {
  /** Enough looks for a reset to come back from far away. */
  private static final int MAX_LOOKS = 8;

  private final ServletContextRequest request;
  private final ClientConnection connection;
  private int looks;

  ClientWatch(HttpServletRequest request) {
    this.request = ServletContextRequest.getServletContextRequest(request);
    this.connection = new ClientConnection(request);
  }

  /** Makes a system call or two. Once a reply has begun, its own writes find a client gone. */
  boolean hasLeft() {
    Response response = request.getServletContextResponse();
    if (response.isCommitted() || connection.hasUnreadBody()) {
      return false;
    }
    try {
      int count = connection.endPoint().fill(BufferUtil.allocate(1_024));
      if (count > 0) {
        // That was a pipelined request. Closing after this reply makes the client send it again.
        response.getHeaders().put(HttpHeader.CONNECTION, HttpHeaderValue.CLOSE);
      } else if (count < 0) {
        if (request.getConnectionMetaData().getHttpVersion() != HttpVersion.HTTP_1_1) {
          return true;
        }
        if (looks++ < MAX_LOOKS) {
          // From a client nearby, the reset is back in time for the second.
          probe(response);
          probe(response);
        }
      }
      return false;
    } catch (IOException | CompletionException _) {
      return true;
    }
  }

  private static void probe(Response response) {
    response.writeInterim(HttpStatus.PROCESSING_102, HttpFields.EMPTY).join();
  }
}
