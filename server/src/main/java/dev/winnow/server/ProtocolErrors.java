package dev.winnow.server;

import dev.winnow.server.Problem.Kind;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;

/** Answers with a problem document when Jetty refuses a request before any route sees it. */
final class ProtocolErrors implements Request.Handler {
  @Override
  public boolean handle(Request request, Response response, Callback callback) {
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
    response.write(true, ByteBuffer.wrap(bytes.toByteArray()), callback);
    return true;
  }
}
