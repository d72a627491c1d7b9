package dev.winnow.server;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;

/** The connection under a request, for the two untidy ways in which a request can end. */
final class ClientConnection {
  private static final Duration MAX_SILENCE = Duration.ofSeconds(1);

  private final HttpServletRequest request;
  private final ServletContextRequest jetty;

  ClientConnection(HttpServletRequest request) {
    this.request = request;
    this.jetty = ServletContextRequest.getServletContextRequest(request);
  }

  boolean hasUnreadBody() {
    boolean hasBody =
        request.getContentLengthLong() > 0 || request.getHeader("Transfer-Encoding") != null;
    return hasBody && !jetty.getHttpInput().isFinished();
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

  EndPoint endPoint() {
    return jetty.getConnectionMetaData().getConnection().getEndPoint();
  }
}
