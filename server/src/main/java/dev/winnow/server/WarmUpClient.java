package dev.winnow.server;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.util.function.LongSupplier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Posts to warm-up servers until a deadline, and counts what it sent. For one thread.
 *
 * <p>It uses the JDK's older HTTP client, which is far less code than the newer one: whatever the
 * client runs is compiled too, and takes the compiler's time from the server.
 */
final class WarmUpClient {
  /** Some clients connect anew for each request, so this one now and then does. */
  private static final int REQUESTS_PER_CONNECTION = 5;

  private final LongSupplier clock;
  private final long deadlineNanos;
  private @Nullable SSLSocketFactory sockets;
  private int answered;
  private int refused;

  WarmUpClient(LongSupplier clock, long deadlineNanos) {
    this.clock = clock;
    this.deadlineNanos = deadlineNanos;
  }

  /**
   * Returns the body of the reply, whatever its status.
   *
   * @throws SocketTimeoutException at the deadline. The connection is closed, which ends the work.
   */
  byte[] post(HttpService server, String path, byte[] body) throws IOException {
    int millisLeft = Math.clamp((deadlineNanos - clock.getAsLong()) / 1_000_000, 0, 1 << 30);
    if (millisLeft == 0) {
      throw new SocketTimeoutException("the warm-up is over");
    }
    var http =
        (HttpURLConnection)
            server.listener.url.resolve(path).toURL().openConnection(Proxy.NO_PROXY);
    if (http instanceof HttpsURLConnection https && server.listener.tls != null) {
      if (sockets == null) {
        sockets = server.listener.tls.trustingSockets();
      }
      https.setSSLSocketFactory(sockets);
      // Only the server's own certificate is trusted, and it need not name the loopback address.
      https.setHostnameVerifier((_, _) -> true);
    }
    String key = server.guard.ownKey();
    if (key != null) {
      http.setRequestProperty("Authorization", "Bearer " + key);
    }
    http.setRequestProperty("Content-Type", "application/json");
    http.setConnectTimeout(millisLeft);
    http.setReadTimeout(millisLeft);
    http.setDoOutput(true);
    if (answered % 2 == 0) {
      // The body then follows the headers in a packet of its own, as Python sends it.
      http.setFixedLengthStreamingMode(body.length);
    }
    boolean keepAlive = false;
    try {
      byte[] reply = exchange(http, body);
      keepAlive = ++answered % REQUESTS_PER_CONNECTION != 0;
      return reply;
    } finally {
      if (!keepAlive) {
        http.disconnect();
      }
    }
  }

  private byte[] exchange(HttpURLConnection http, byte[] body) throws IOException {
    try (OutputStream out = http.getOutputStream()) {
      out.write(body);
    }
    boolean ok = http.getResponseCode() == HttpURLConnection.HTTP_OK;
    refused += ok ? 0 : 1;
    try (InputStream reply = ok ? http.getInputStream() : http.getErrorStream()) {
      return reply == null ? new byte[0] : reply.readAllBytes();
    }
  }

  int answered() {
    return answered;
  }

  int refused() {
    return refused;
  }
}
