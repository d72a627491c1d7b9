package dev.winnow.server;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpHeaderValue;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.HttpVersion;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.BufferUtil;

/** The connection under a request: whether its client still waits, and how to end it early. */
final class ClientConnection {
  private static final Duration MAX_SILENCE = Duration.ofSeconds(1);

  /** Enough probes for a reset to come back from far away. */
  private static final int MAX_PROBES = 8;

  private int probes;
  private final HttpServletRequest request;
  private final ServletContextRequest jetty;

  ClientConnection(HttpServletRequest request) {
    this.request = request;
    this.jetty = ServletContextRequest.getServletContextRequest(request);
  }

  boolean hasBody() {
    return request.getContentLengthLong() > 0 || request.getHeader("Transfer-Encoding") != null;
  }

  boolean hasUnreadBody() {
    return hasBody() && !jetty.getHttpInput().isFinished();
  }

  /**
   * Whether the client has gone. Once a reply has begun, its own writes find that out.
   *
   * <p>Jetty does not read a connection while its request runs, so this does, without waiting. The
   * end of the input is not proof enough, since a client may close its sending side alone. Writing
   * tells the two apart: a socket that is wholly closed answers with a reset, and the next write
   * fails. What is written is {@code 102 Processing}, which an HTTP/1.1 client must skip.
   */
  boolean hasLeft() {
    Response response = jetty.getServletContextResponse();
    if (response.isCommitted() || hasUnreadBody()) {
      return false;
    }
    try {
      int count = endPoint().fill(BufferUtil.allocate(1_024));
      if (count > 0) {
        // That was a pipelined request. Closing after this reply makes the client send it again.
        response.getHeaders().put(HttpHeader.CONNECTION, HttpHeaderValue.CLOSE);
      } else if (count < 0) {
        if (jetty.getConnectionMetaData().getHttpVersion() != HttpVersion.HTTP_1_1) {
          return true;
        }
        if (probes++ < MAX_PROBES) {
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

  /**
   * Reads and drops what a refused client is still sending, for a while. Many clients read nothing
   * until they have sent everything, and closing on them would show as a broken pipe instead of the
   * reply.
   */
  void discardBody(Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    endPoint().setIdleTimeout(MAX_SILENCE.toMillis());
    byte[] scrap = new byte[16 << 10];
    try {
      InputStream body = request.getInputStream();
      while (System.nanoTime() - deadline < 0) {
        if (body.read(scrap) < 0) {
          return;
        }
      }
    } catch (IOException | RuntimeException _) {
      // The client has stopped or gone, and the reply is already out.
    }
  }

  /** The only way left to tell a client that the reply it is reading is not whole. */
  void cut(Throwable cause) {
    endPoint().close(cause);
  }

  private EndPoint endPoint() {
    return jetty.getConnectionMetaData().getConnection().getEndPoint();
  }
}
