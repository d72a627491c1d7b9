package dev.winnow.server;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletionException;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpHeaderValue;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.HttpVersion;
import org.eclipse.jetty.http.PreEncodedHttpField;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.RetainableByteBuffer;
import org.eclipse.jetty.server.ConnectionMetaData;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.BufferUtil;

/** A reply on its way to the client, and whether that client still waits for it. */
final class ClientOutput {
  /** Replies up to this size, such as a thousand hits, go out in one write with their length. */
  private static final int BUFFER_BYTES = 64 << 10;

  /** Enough probes for a reset to come back from far away. */
  private static final int MAX_PROBES = 8;

  private static final HttpField NO_SNIFFING =
      new PreEncodedHttpField("X-Content-Type-Options", "nosniff");

  private final Response response;
  private final ConnectionMetaData connection;
  private int probes;

  /** Writes a reply of any length. */
  @FunctionalInterface
  interface Body {
    void writeTo(OutputStream out) throws IOException;
  }

  ClientOutput(Response response) {
    this.response = response;
    this.connection = response.getRequest().getConnectionMetaData();
  }

  void header(String name, String value) {
    response.getHeaders().put(name, value);
  }

  /** Whether a byte of the reply is out. Until then, another reply can take its place. */
  boolean hasBegun() {
    return response.isCommitted();
  }

  /** Sends a reply. If the body throws, what it had buffered is dropped. */
  void send(int status, String contentType, Body body) throws IOException {
    response.setStatus(status);
    response.getHeaders().put(HttpHeader.CONTENT_TYPE, contentType).put(NO_SNIFFING);
    RetainableByteBuffer pooled =
        response.getRequest().getComponents().getByteBufferPool().acquire(BUFFER_BYTES, true);
    try {
      body.writeTo(streamThrough(pooled.getByteBuffer()));
      Content.Sink.write(response, true, pooled.getByteBuffer());
    } finally {
      pooled.release();
    }
  }

  private OutputStream streamThrough(ByteBuffer buffer) {
    return new OutputStream() {
      @Override
      public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        int done = BufferUtil.fill(buffer, bytes, offset, length);
        while (done < length) {
          flush();
          done += BufferUtil.fill(buffer, bytes, offset + done, length - done);
        }
      }

      @Override
      public void flush() throws IOException {
        Content.Sink.write(response, false, buffer);
        BufferUtil.clear(buffer);
      }
    };
  }

  /**
   * Whether a client that has sent all of its request has gone. Once a reply has begun, its own
   * writes find that out.
   *
   * <p>Jetty does not read a connection while its request runs, so this does, without waiting. The
   * end of the input is not proof enough, since a client may close its sending side alone. Writing
   * tells the two apart: a socket that is wholly closed answers with a reset, and the next write
   * fails. What is written is {@code 102 Processing}, which an HTTP/1.1 client must skip.
   */
  boolean hasLeft() {
    if (hasBegun()) {
      return false;
    }
    try {
      int count = endPoint().fill(BufferUtil.allocate(1_024));
      if (count > 0) {
        // That was a pipelined request. Closing after this reply makes the client send it again.
        response.getHeaders().put(HttpHeader.CONNECTION, HttpHeaderValue.CLOSE);
      } else if (count < 0) {
        if (connection.getHttpVersion() != HttpVersion.HTTP_1_1) {
          return true;
        }
        if (probes++ < MAX_PROBES) {
          // From a client nearby, the reset is back in time for the second.
          probe();
          probe();
        }
      }
      return false;
    } catch (IOException | CompletionException _) {
      return true;
    }
  }

  private void probe() {
    response.writeInterim(HttpStatus.PROCESSING_102, HttpFields.EMPTY).join();
  }

  /** The only way left to tell a client that the reply it is reading is not whole. */
  void cut(Throwable cause) {
    endPoint().close(cause);
  }

  private EndPoint endPoint() {
    return connection.getConnection().getEndPoint();
  }
}
