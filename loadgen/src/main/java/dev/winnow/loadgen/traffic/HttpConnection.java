package dev.winnow.loadgen.traffic;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.winnow.client.WinnowClient;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * One blocking keep-alive HTTP/1.1 connection: a request is one write, and its reply usually one
 * read. The JDK's client passes each exchange between three threads, and that time would be counted
 * as the server's. {@code bin/benchmark http} measures the difference.
 *
 * <p>One thread makes the calls. There are no timeouts; any thread may {@link #abort} instead.
 */
public final class HttpConnection {
  private static final int MAX_BODY_BYTES = 64 << 20;

  /** A server may close a connection that has rested this long without that being a fault. */
  private static final long IDLE_NANOS = 1_000_000_000;

  private final WinnowClient server;
  private final byte[] buffer = new byte[16 << 10];
  private volatile @Nullable Socket plain;
  private volatile boolean aborted;
  private @Nullable Socket socket;
  private InputStream in = InputStream.nullInputStream();
  private int position;
  private int limit;
  private byte[] body = new byte[4 << 10];
  private int bodyLength;
  private long lastUsed;

  public HttpConnection(WinnowClient server) {
    this.server = server;
  }

  /** A whole POST request, ready for {@link #exchange}. */
  public static byte[] post(WinnowClient server, String path, byte[] json) {
    URI url = URI.create(server.url().toASCIIString());
    byte[] head =
        ("POST "
                + url.getRawPath()
                + path
                + " HTTP/1.1\r\n"
                + ("Host: " + url.getRawAuthority() + "\r\n")
                + server.apiKey().map(key -> "Authorization: Bearer " + key + "\r\n").orElse("")
                + "Content-Type: application/json\r\n"
                + ("Content-Length: " + json.length + "\r\n\r\n"))
            .getBytes(ISO_8859_1);
    return ByteBuffer.allocate(head.length + json.length).put(head).put(json).array();
  }

  /** Sends a request that is safe to repeat, reads the whole reply and returns its status. */
  public int exchange(byte[] request) throws IOException {
    aborted = false;
    boolean rested = socket != null && System.nanoTime() - lastUsed > IDLE_NANOS;
    try {
      try {
        send(request);
      } catch (IOException e) {
        if (!rested || aborted) {
          throw e;
        }
        close();
        send(request);
      }
      return readReply();
    } catch (IOException e) {
      close();
      throw e;
    } finally {
      lastUsed = System.nanoTime();
    }
  }

  /** The last reply's body, valid until the next exchange. */
  ByteBuffer body() {
    return ByteBuffer.wrap(body, 0, bodyLength);
  }

  /** Makes the exchange in progress fail. The next one reconnects. */
  void abort() {
    aborted = true;
    closePlain();
  }

  boolean wasAborted() {
    return aborted;
  }

  public void close() {
    closePlain();
    socket = null;
  }

  private void closePlain() {
    // Below TLS, whose own close would wait for a stalled peer.
    Socket open = plain;
    try {
      if (open != null) {
        open.close();
      }
    } catch (IOException ignored) {
      // The socket is unusable either way, which is all that was wanted.
    }
  }

  private void send(byte[] request) throws IOException {
    if (socket == null || socket.isClosed()) {
      socket = connect();
      in = socket.getInputStream();
    }
    socket.getOutputStream().write(request);
    fill();
  }

  private Socket connect() throws IOException {
    URI url = server.url();
    boolean secure = url.getScheme().equals("https");
    int port = url.getPort() >= 0 ? url.getPort() : secure ? 443 : 80;
    Socket tcp = new Socket(Proxy.NO_PROXY);
    plain = tcp;
    tcp.setTcpNoDelay(true);
    tcp.connect(new InetSocketAddress(url.getHost(), port));
    if (!secure) {
      return tcp;
    }
    var tls =
        (SSLSocket)
            server.sslContext().getSocketFactory().createSocket(tcp, url.getHost(), port, true);
    SSLParameters parameters = tls.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    tls.setSSLParameters(parameters);
    return tls;
  }

  private int readReply() throws IOException {
    String first = readLine();
    if (!first.startsWith("HTTP/1.") || first.length() < 12) {
      throw new ProtocolException("the reply is not HTTP");
    }
    int status = number(first.substring(9, 12), 10);
    int length = status == 204 || status == 304 ? 0 : -1;
    boolean chunked = false;
    boolean closing = first.startsWith("HTTP/1.0");
    for (String line = readLine(); !line.isEmpty(); line = readLine()) {
      String header = line.toLowerCase(Locale.ROOT);
      if (header.startsWith("content-length:")) {
        length = number(header.substring(header.indexOf(':') + 1), 10);
      } else if (header.startsWith("transfer-encoding:")) {
        chunked = header.contains("chunked");
      } else if (header.startsWith("connection:")) {
        closing = header.contains("close");
      }
    }
    bodyLength = 0;
    if (chunked) {
      readChunks();
    } else if (length >= 0) {
      readBody(length);
    } else {
      closing = true;
      do {
        readBody(limit - position);
      } while (tryFill());
    }
    if (closing) {
      close();
    }
    return status;
  }

  private void readChunks() throws IOException {
    for (int size; (size = number(readLine().split(";", 2)[0], 16)) > 0; ) {
      readBody(size);
      readLine();
    }
    while (!readLine().isEmpty()) {
      // Trailers.
    }
  }

  private void readBody(int length) throws IOException {
    if (length > MAX_BODY_BYTES - bodyLength) {
      throw new ProtocolException("the reply is over " + (MAX_BODY_BYTES >> 20) + " MiB");
    }
    int end = bodyLength + length;
    if (end > body.length) {
      body = Arrays.copyOf(body, Math.max(end, 2 * body.length));
    }
    while (bodyLength < end) {
      if (position == limit) {
        fill();
      }
      int part = Math.min(end - bodyLength, limit - position);
      System.arraycopy(buffer, position, body, bodyLength, part);
      position += part;
      bodyLength += part;
    }
  }

  private String readLine() throws IOException {
    String start = "";
    while (start.length() < buffer.length) {
      for (int i = position; i < limit; i++) {
        if (buffer[i] == '\n') {
          String line = start.concat(new String(buffer, position, i - position, ISO_8859_1));
          position = i + 1;
          return line.strip();
        }
      }
      start = start.concat(new String(buffer, position, limit - position, ISO_8859_1));
      fill();
    }
    throw new ProtocolException("a header of the reply is too long");
  }

  private void fill() throws IOException {
    if (!tryFill()) {
      throw new EOFException("the server closed the connection");
    }
  }

  private boolean tryFill() throws IOException {
    position = 0;
    limit = Math.max(0, in.read(buffer));
    return limit > 0;
  }

  private static int number(String text, int radix) throws ProtocolException {
    try {
      int value = Integer.parseInt(text.strip(), radix);
      if (value >= 0) {
        return value;
      }
    } catch (NumberFormatException ignored) {
      // Refused below, with negative numbers.
    }
    throw new ProtocolException("the reply has a malformed status or length");
  }
}
