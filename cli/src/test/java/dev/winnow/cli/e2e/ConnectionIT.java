package dev.winnow.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.winnow.cli.process.Child;
import dev.winnow.cli.process.Child.Outcome;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.WinnowClient;
import dev.winnow.server.ServerOption;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The keys, certificates and variables with which the command reaches a server. */
final class ConnectionIT {
  private static final String KEY = "k".repeat(32);
  private static final String OLD_KEY = "o".repeat(32);

  @TempDir Path folder;

  private static Outcome run(Map<String, String> environment, Object... arguments)
      throws Exception {
    ProcessBuilder command = Child.winnow(arguments);
    command.environment().putAll(environment);
    return Child.run(command);
  }

  private ServerOptions.Builder options() {
    return ServerOptions.builder(folder.resolve("data")).port(0);
  }

  @Test
  void copySendsEachServerOnlyItsOwnKey() throws Exception {
    List<String> received = new CopyOnWriteArrayList<>();
    HttpServer other =
        HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
    other.createContext(
        "/",
        exchange -> {
          received.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
          exchange.sendResponseHeaders(401, -1);
          exchange.close();
        });
    other.start();
    try (WinnowServer source = WinnowServer.start(options().apiKey(KEY).build());
        WinnowClient client = WinnowClient.builder(source.url().toString()).apiKey(KEY).build()) {
      client.collection("a").create(CollectionSettings.of(2));
      Object[] copy = {
        "copy",
        "--url",
        source.url(),
        "--from",
        "a",
        "--to",
        "b",
        "--to-url",
        "127.0.0.1:" + other.getAddress().getPort()
      };

      Outcome keyless = run(Map.of("WINNOW_API_KEY", KEY), copy);
      assertThat(received).containsOnly("null");
      assertThat(keyless.err()).contains("WINNOW_TO_API_KEY");

      received.clear();
      run(Map.of("WINNOW_API_KEY", KEY, "WINNOW_TO_API_KEY", OLD_KEY), copy);
      assertThat(received).containsOnly("Bearer " + OLD_KEY);
    } finally {
      other.stop(0);
    }
  }

  @Test
  void serveAndItsClientsReadKeysFromFiles() throws Exception {
    String keys =
        Files.writeString(folder.resolve("keys"), "\n" + KEY + "\r\n" + OLD_KEY).toString();
    String readKey = Files.writeString(folder.resolve("read"), "r".repeat(32) + "\n").toString();
    ProcessBuilder serve = ServerProcess.serve(folder.resolve("data"), "256m", "--warm-up", "0s");
    serve
        .environment()
        .putAll(Map.of("WINNOW_API_KEY_FILE", keys, "WINNOW_READ_KEY_FILE", readKey));
    try (ServerProcess server = new ServerProcess(serve);
        WinnowClient client =
            WinnowClient.builder(server.url().toString()).apiKey(OLD_KEY).build()) {
      client.collection("default").create(CollectionSettings.of(2));

      assertThat(run(Map.of(), "export", "--url", server.url()).err()).contains("401");
      assertThat(
              run(Map.of("WINNOW_READ_KEY_FILE", readKey), "export", "--url", server.url())
                  .output())
          .isEmpty();
      assertThat(
              run(Map.of("WINNOW_API_KEY_FILE", keys), "token", "-c", "a", "--url", server.url())
                  .output())
          .isNotBlank();
    }
  }

  @Test
  void unknownVariablesAreNamedWithoutTheirValues() throws Exception {
    Map<String, String> environment =
        Map.of(
            "WINNOW_APIKEY",
            KEY,
            "WINNOW_TLS_KYE",
            KEY,
            "WINNOW_SCRUB_RATE",
            "1m",
            "WINNOW_URL",
            "127.0.0.1:1",
            "WINNOW_SERVICE_HOST",
            "127.0.0.1",
            "WINNOW_PORT_7333_TCP_ADDR",
            "127.0.0.1",
            "WINNOW_B_PORT",
            "tcp://127.0.0.1:1");
    Path file = Files.writeString(folder.resolve("a.jsonl"), "[1, 2]");

    assertThat(run(environment, "load", "--dry-run", file).err().lines())
        .containsExactly(
            "winnow: ignoring the unknown variable WINNOW_APIKEY; did you mean WINNOW_API_KEY?",
            "winnow: ignoring the unknown variable WINNOW_TLS_KYE; did you mean WINNOW_TLS_KEY?");
  }

  @Test
  void aPrivateAuthorityIsTrustedOnlyWhenItIsNamed() throws Exception {
    Path store = folder.resolve("store.p12");
    Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
    ProcessBuilder generate = Child.command(keytool, "-keystore", store);
    generate
        .command()
        .addAll(
            List.of(
                "-genkeypair -alias a -keyalg EC -storepass secret -dname CN=a -ext san=ip:127.0.0.1"
                    .split(" ", -1)));
    Child.run(generate).output();
    KeyStore pair = KeyStore.getInstance(store.toFile(), "secret".toCharArray());
    Path certificate = pem("CERTIFICATE", pair.getCertificate("a").getEncoded());
    Path key = pem("PRIVATE KEY", pair.getKey("a", "secret".toCharArray()).getEncoded());

    try (WinnowServer server =
        WinnowServer.start(
            options()
                .apiKey(KEY)
                .set(ServerOption.TLS_CERT, certificate)
                .set(ServerOption.TLS_KEY, key)
                .build())) {
      Map<String, String> environment =
          Map.of("WINNOW_API_KEY", KEY, "WINNOW_URL", server.url().toString());
      assertThat(run(environment, "token", "-c", "a", "--ca-cert", certificate).output())
          .isNotBlank();
      assertThat(run(environment, "token", "-c", "a").err()).contains("--ca-cert");
    }
  }

  private Path pem(String label, byte[] der) throws Exception {
    String body = Base64.getMimeEncoder().encodeToString(der);
    return Files.writeString(
        folder.resolve(label),
        "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(label, body, label));
  }
}
