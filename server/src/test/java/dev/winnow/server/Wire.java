package dev.winnow.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpHeaders;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** HTTP by hand, for what a well-behaved client will not do: stall, vanish or misspell. */
final class Wire implements AutoCloseable {
  private final Socket socket = new Socket();
  private final InputStream in;

  Wire(int port) throws IOException {
    socket.setReceiveBufferSize(16 << 10);
    socket.setTcpNoDelay(true);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    socket.setSoTimeout((int) TestServer.PATIENCE.toMillis());
    in = new BufferedInputStream(socket.getInputStream());
  }

  Wire write(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
    return this;
  }

  Wire write(String text) throws IOException {
    return write(TestServer.utf8(text));
  }

  Wire head(String methodAndPath, String... headers) throws IOException {
    var head = new StringBuilder(methodAndPath + " HTTP/1.1\r\nHost: localhost\r\n");
    for (String header : headers) {
      head.append(header).append("\r\n");
    }
    return write(head + "\r\n");
  }

  Wire post(String path, String json) throws IOException {
    return head("POST " + path, "Content-Length: " + TestServer.utf8(json).length).write(json);
  }

  Wire beginChunked(String methodAndPath) throws IOException {
    return head(methodAndPath, "Transfer-Encoding: chunked");
  }

  /** Sends one chunk; an empty one ends the body. */
  Wire chunk(byte[] bytes) throws IOException {
    return write(Integer.toHexString(bytes.length) + "\r\n").write(bytes).write("\r\n");
  }

  Wire chunk(String text) throws IOException {
    return chunk(TestServer.utf8(text));
  }

  Wire stopSending() throws IOException {
    socket.shutdownOutput();
    return this;
  }

  /** Waits for a reply to begin, and takes its first byte. */
  void awaitReply() throws IOException {
    if (in.read() < 0) {
      throw new EOFException("the server closed the connection");
    }
  }

  boolean hasReply() throws IOException {
    return in.available() > 0;
  }

  /** Reads a reply, whose body is what Content-Length says or else all that follows, raw. */
  HttpReply reply() throws IOException {
    int status = Integer.parseInt(line().substring(9, 12));
    Map<String, List<String>> fields = new HashMap<>();
    for (String line = line(); !line.isEmpty(); line = line()) {
      String[] parts = line.split(":", 2);
      fields.put(parts[0], List.of(parts[1].strip()));
    }
    HttpHeaders headers = HttpHeaders.of(fields, (_, _) -> true);
    int length = (int) headers.firstValueAsLong("Content-Length").orElse(Integer.MAX_VALUE);
    return new HttpReply(status, headers, in.readNBytes(status < 200 ? 0 : length));
  }

  /** Reads past any interim replies. */
  HttpReply finalReply() throws IOException {
    HttpReply reply = reply();
    return reply.status() < 200 ? finalReply() : reply;
  }

  private String line() throws IOException {
    var line = new ByteArrayOutputStream();
    for (int b; (b = in.read()) != '\n'; line.write(b)) {
      if (b < 0) {
        throw new EOFException("the server closed the connection");
      }
    }
    return line.toString(ISO_8859_1).strip();
  }

  /** Closes in the ordinary way, as a client that has timed out does. */
  void leave() throws IOException {
    socket.close();
  }

  /** Vanishes, with a reset instead of a goodbye. */
  @Override
  public void close() throws IOException {
    if (!socket.isClosed()) {
      socket.setSoLinger(true, 0);
      socket.close();
    }
  }
}
