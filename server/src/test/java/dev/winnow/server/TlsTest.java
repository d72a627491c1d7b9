package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class TlsTest {
  private static final char[] PASSWORD = "password".toCharArray();

  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(strings = {"RSA", "EC"})
  void servesFromPemInEitherKeyFormAndNamesWhatIsWrongWithOtherFiles(String algorithm)
      throws Exception {
    KeyStore identity = selfSigned(algorithm);
    String certificate = pem("CERTIFICATE", identity.getCertificate("a").getEncoded());
    byte[] pkcs8 = identity.getKey("a", PASSWORD).getEncoded();
    String key = pem("PRIVATE KEY", pkcs8);
    String oldKey = pem(algorithm + " PRIVATE KEY", bareKey(pkcs8));

    // The second has both in one file, as saved on Windows.
    String combined = (oldKey + certificate).replace("\n", "\r\n");
    for (ServerOptions options : List.of(options(certificate, key), options(combined, combined))) {
      try (WinnowServer server = WinnowServer.start(options);
          HttpClient client = trusting(identity)) {
        assertThat(server.url().getScheme()).isEqualTo("https");
        var request = HttpRequest.newBuilder(server.url().resolve("/ready")).build();
        assertThat(client.send(request, HttpResponse.BodyHandlers.ofString()).body())
            .contains("ready");
      }
    }

    var generator = KeyPairGenerator.getInstance(algorithm);
    generator.initialize(algorithm.equals("RSA") ? 1_024 : 256);
    byte[] other = generator.genKeyPair().getPrivate().getEncoded();
    refused(options(certificate, pem("PRIVATE KEY", other)), "does not fit");
    refused(options(certificate, pem("ENCRYPTED PRIVATE KEY", pkcs8)), "encrypted");
    refused(options(key, certificate), "no BEGIN CERTIFICATE");
    refused(options(certificate, certificate), "no BEGIN PRIVATE KEY");
    refused(
        ServerOptions.builder(dir)
            .set(ServerOption.TLS_CERT, dir.resolve("none"))
            .set(ServerOption.TLS_KEY, dir)
            .build(),
        "cannot read");
  }

  @ParameterizedTest
  @ValueSource(strings = {"EC", "Ed25519"})
  void loadsOneFileAsPeopleSaveIt(String algorithm) throws Exception {
    KeyStore identity = selfSigned(algorithm);
    String certificate = pem("CERTIFICATE", identity.getCertificate("a").getEncoded());
    String key = pem("PRIVATE KEY", identity.getKey("a", PASSWORD).getEncoded());
    String curve = pem("EC PARAMETERS", Base64.getDecoder().decode("BggqhkjOPQMBBw=="));

    for (String file :
        List.of(
            certificate + key,
            curve + key + certificate,
            "\uFEFF" + key + certificate,
            (key + certificate).indent(4),
            certificate.strip() + key)) {
      try (WinnowServer server = WinnowServer.start(options(file, file));
          HttpClient client = trusting(identity)) {
        var request = HttpRequest.newBuilder(server.url().resolve("/health")).build();
        assertThat(client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode())
            .as(file)
            .isEqualTo(200);
      }
    }
  }

  @Test
  void theWarmUpSpeaksTls() throws Exception {
    KeyStore identity = selfSigned("EC");
    String certificate = pem("CERTIFICATE", identity.getCertificate("a").getEncoded());
    String key = pem("PRIVATE KEY", identity.getKey("a", PASSWORD).getEncoded());
    WarmUpTest.load(dir.resolve("data"));
    try (var server = new WinnowServer(options(certificate, key))) {
      WarmUp.Summary done = WarmUpTest.recover(server, true);
      assertThat(done.writes()).isPositive();
      assertThat(done.refused()).isZero();
    }
  }

  @Test
  void aRenewalIsTakenUpOnceBothFilesAreWholeAndFit() throws Exception {
    KeyStore old = selfSigned("EC");
    Files.delete(dir.resolve("identity.p12"));
    KeyStore renewed = selfSigned("EC");
    String certificate = pem("CERTIFICATE", renewed.getCertificate("a").getEncoded());
    ServerOptions options =
        options(
            pem("CERTIFICATE", old.getCertificate("a").getEncoded()),
            pem("PRIVATE KEY", old.getKey("a", PASSWORD).getEncoded()));

    try (var log = new CapturedLog();
        WinnowServer server = WinnowServer.start(options);
        HttpClient connected = trusting(old)) {
      assertThat(reaches(connected, server)).isTrue();

      Files.writeString(options.get(ServerOption.TLS_CERT), certificate.substring(0, 200));
      TestServer.await("a warning", () -> log.text().contains("is damaged"));
      assertThat(presents(server, old)).isTrue();

      Files.writeString(options.get(ServerOption.TLS_CERT), certificate);
      TestServer.await("a warning", () -> log.text().contains("does not fit"));
      assertThat(presents(server, old)).isTrue();

      Files.writeString(
          options.get(ServerOption.TLS_KEY),
          pem("PRIVATE KEY", renewed.getKey("a", PASSWORD).getEncoded()));
      TestServer.await("the new certificate", () -> presents(server, renewed));
      assertThat(presents(server, old)).isFalse();
      assertThat(reaches(connected, server)).as("on its open connection").isTrue();
    }
  }

  private static boolean presents(WinnowServer server, KeyStore identity) {
    try (HttpClient client = trusting(identity)) {
      return reaches(client, server);
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private static boolean reaches(HttpClient client, WinnowServer server) throws Exception {
    var request = HttpRequest.newBuilder(server.url().resolve("/health")).build();
    try {
      return client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode() == 200;
    } catch (SSLHandshakeException e) {
      return false;
    }
  }

  private static void refused(ServerOptions options, String cause) {
    assertThatThrownBy(() -> WinnowServer.start(options))
        .isInstanceOf(IOException.class)
        .hasMessageContaining(cause);
  }

  private ServerOptions options(String certificate, String key) throws IOException {
    return ServerOptions.builder(dir.resolve("data"))
        .port(0)
        .set(
            ServerOption.TLS_CERT,
            Files.writeString(Files.createTempFile(dir, "certificate", ".pem"), certificate))
        .set(ServerOption.TLS_KEY, Files.writeString(Files.createTempFile(dir, "key", ".pem"), key))
        .build();
  }

  private KeyStore selfSigned(String algorithm) throws Exception {
    Path store = dir.resolve("identity.p12");
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-alias",
                "a",
                "-keyalg",
                algorithm,
                "-keysize",
                Map.of("RSA", "2048", "EC", "256", "Ed25519", "255").get(algorithm),
                "-dname",
                "CN=localhost",
                "-ext",
                "san=ip:127.0.0.1",
                "-storepass",
                new String(PASSWORD),
                "-keystore",
                store.toString())
            .redirectErrorStream(true)
            .redirectOutput(dir.resolve("keytool.log").toFile())
            .start();
    assertThat(keytool.waitFor()).isZero();
    return KeyStore.getInstance(store.toFile(), PASSWORD);
  }

  private static HttpClient trusting(KeyStore identity) throws Exception {
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(identity);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return HttpClient.newBuilder().sslContext(context).build();
  }

  /** The third element of a PKCS #8 key, which is what OpenSSL's older forms hold. */
  private static byte[] bareKey(byte[] pkcs8) {
    int algorithm = contentStart(pkcs8, 0) + 3;
    int key = algorithm + 2 + pkcs8[algorithm + 1];
    return Arrays.copyOfRange(pkcs8, contentStart(pkcs8, key), pkcs8.length);
  }

  private static int contentStart(byte[] der, int element) {
    return element + 2 + (der[element + 1] < 0 ? der[element + 1] & 0x7F : 0);
  }

  private static String pem(String label, byte[] der) {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted(label, body);
  }
}
