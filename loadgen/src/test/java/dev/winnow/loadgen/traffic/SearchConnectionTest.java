package dev.winnow.loadgen.traffic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import org.apache.hc.core5.ssl.SSLContexts;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SearchConnectionTest {
  private static final byte END = 0;
  private static final String OK = "HTTP/1.1 200 OK\r\n";
  private static final String HELLO = OK + "content-LENGTH: 5\r\n\r\nhello";

  @AutoClose
  private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"));

  @AutoClose
  private final WinnowClient client =
      WinnowClient.create("http://127.0.0.1:" + listener.getLocalPort());

  @AutoClose("abort")
  private final SearchConnection connection =
      new SearchConnection(client, "docs", Duration.ofSeconds(30));

  SearchConnectionTest() throws IOException {}

  @ParameterizedTest
  @ValueSource(
      strings = {
        HELLO,
        OK + "Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nA: b\r\n\r\n",
        OK + "Connection: close\r\n\r\nhello"
      })
  void readsEveryFramingHoweverItIsSplit(String reply) throws IOException {
    serve(reply);
    assertThat(exchange()).isEqualTo("hello");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "SSH-2.0\r\n",
        OK + "Content-Length: 9\r\n\r\nhello",
        OK + "Content-Length: -1\r\n\r\n",
        OK + "Content-Length: 2000000000\r\n\r\n",
        OK + "Transfer-Encoding: chunked\r\n\r\nzz\r\n"
      })
  void aBrokenReplyFailsThatExchangeAlone(String reply) throws IOException {
    serve(reply);
    assertThatThrownBy(this::exchange).isInstanceOf(IOException.class);
    serve(HELLO);
    assertThat(exchange()).isEqualTo("hello");
  }

  @Test
  void keepsItsConnectionAndReplacesOneClosedWhileItRested() throws Exception {
    serve(HELLO, HELLO);
    assertThat(exchange() + exchange()).isEqualTo("hellohello");
    Thread.sleep(1100);
    serve(HELLO);
    assertThat(exchange()).isEqualTo("hello");
  }

  @Test
  void aRedirectIsNotFollowedSoTheKeyStaysWithItsServer() throws IOException {
    serve(
        "HTTP/1.1 307 Moved\r\nLocation: " + client.url() + "/b\r\nContent-Length: 0\r\n\r\n",
        HELLO);
    assertThat(connection.send(new byte[] {END}).status()).isEqualTo(307);
    assertThat(exchange()).isEqualTo("hello");
  }

  @Test
  @Tag("slow")
  void tlsUsesTheClientsTrustAndChecksTheHostName(@TempDir Path directory) throws Exception {
    SSLContext tls = selfSignedForLoopback(directory.resolve("store.p12"));
    HttpsServer https = HttpsServer.create(new InetSocketAddress(listener.getInetAddress(), 0), 0);
    https.setHttpsConfigurator(new HttpsConfigurator(tls));
    https.start();
    int port = https.getAddress().getPort();
    try {
      assertThat(statusFrom("https://127.0.0.1:" + port, tls)).isEqualTo(404);
      assertThatThrownBy(() -> statusFrom("https://localhost:" + port, tls))
          .hasCauseInstanceOf(SSLHandshakeException.class);
      assertThatThrownBy(() -> statusFrom("https://127.0.0.1:" + port, SSLContext.getDefault()))
          .hasCauseInstanceOf(SSLHandshakeException.class);
    } finally {
      https.stop(0);
    }
  }

  private static int statusFrom(String url, SSLContext tls) throws IOException {
    try (WinnowClient server = WinnowClient.builder(url).sslContext(tls).build()) {
      return new SearchConnection(server, "docs", Duration.ofSeconds(30))
          .send(new byte[0])
          .status();
    }
  }

  private static SSLContext selfSignedForLoopback(Path store) throws Exception {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    List<String> command = new ArrayList<>(List.of(keytool, "-keystore", store.toString()));
    command.addAll(
        List.of(
            "-genkeypair -keyalg EC -storepass secret -dname CN=a -ext san=ip:127.0.0.1"
                .split(" ", -1)));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    char[] password = "secret".toCharArray();
    return SSLContexts.custom()
        .loadKeyMaterial(store, password, password)
        .loadTrustMaterial(store, password)
        .build();
  }

  private String exchange() throws IOException {
    SearchConnection.Response response = connection.send(new byte[] {END});
    assertThat(response.status()).isEqualTo(200);
    return new String(response.body(), UTF_8);
  }

  /** Accepts one connection, sends these replies a byte at a time, and hangs up. */
  private void serve(String... replies) {
    Thread.startVirtualThread(
        () -> {
          try (Socket socket = listener.accept()) {
            socket.setTcpNoDelay(true);
            for (String reply : replies) {
              while (socket.getInputStream().read() > END) {
                // Skips to the request's last byte.
              }
              for (byte b : reply.getBytes(UTF_8)) {
                socket.getOutputStream().write(b);
              }
            }
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }
}
