package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.zip.GZIPOutputStream;

/**
 * A real server on a free loopback port, and a client that holds what passes to the OpenAPI file.
 * JSON may be written with single quotes.
 */
final class TestServer implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofMinutes(2);

  /** An API key that is long enough to sign tokens. */
  static final String KEY = "k".repeat(64);

  final WinnowServer server;
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final AtomicInteger names = new AtomicInteger();

  TestServer(WinnowServer server) {
    this.server = server;
  }

  static TestServer start(Path data) throws IOException {
    return start(data, _ -> {});
  }

  static TestServer start(Path data, Consumer<ServerOptions.Builder> settings) throws IOException {
    // On a busy machine any search can be slow, and the log would drown the test's output.
    var options =
        ServerOptions.builder(data).port(0).set(ServerOption.SLOW_QUERY, Duration.ofMinutes(5));
    settings.accept(options);
    return new TestServer(WinnowServer.start(options.build()));
  }

  /** The path of a collection that does not exist yet. */
  String fresh() {
    return "/collections/c" + names.incrementAndGet();
  }

  static String[] bearer(String key) {
    return new String[] {"Authorization", "Bearer " + key};
  }

  /** The header of a new token, from a server whose key is {@link #KEY}. */
  String[] token(String json) {
    return bearer(post("/tokens", json, bearer(KEY)).ok().get("token").stringValue());
  }

  HttpReply get(String path, String... headers) {
    return call("GET", path, "", headers);
  }

  HttpReply post(String path, String json, String... headers) {
    return call("POST", path, json, headers);
  }

  HttpReply bulk(String collection, String... lines) {
    return send("POST", collection + "/bulk", utf8(String.join("\n", lines) + "\n"));
  }

  long count(String collection) {
    return post(collection + "/count", "{}").ok().get("count").longValue();
  }

  /** Sends JSON. If the server takes it, the OpenAPI file must too. */
  HttpReply call(String method, String path, String json, String... headers) {
    HttpReply reply = send(method, path, utf8(json), headers);
    if (reply.status() == 200 && !path.contains("/bulk")) {
      Contract.require(Contract.judgeRequest(method, bare(path), json.replace('\'', '"')));
    }
    return reply;
  }

  /** Sends anything to a documented route. The reply must be as documented. */
  HttpReply send(String method, String path, byte[] body, String... headers) {
    HttpReply reply = sendUnchecked(method, path, body, headers);
    Contract.require(Contract.judgeReply(method, bare(path), reply));
    return reply;
  }

  HttpReply sendUnchecked(String method, String path, byte[] body, String... headers) {
    var request =
        HttpRequest.newBuilder(URI.create(server.url() + path))
            .timeout(PATIENCE)
            .method(method, HttpRequest.BodyPublishers.ofByteArray(body));
    if (headers.length > 0) {
      request.headers(headers);
    }
    try {
      var response = http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
      return new HttpReply(response.statusCode(), response.headers(), response.body());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Takes a turn from the searches until it is closed. */
  Scheduler.Turn holdTurn() {
    var work = new SchedulingPolicy.Work("held", "held");
    return server.capacity().searches.enter(work, "", System.nanoTime(), 0, Capacity.SHORT_WAIT);
  }

  Wire connect() throws IOException {
    return new Wire(server.port());
  }

  /** The value of one series, such as {@code winnow_records{collection="a"}}. */
  double metric(String series) {
    return get("/metrics")
        .expect(200)
        .text()
        .lines()
        .filter(line -> line.startsWith(series + " "))
        .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
        .findFirst()
        .orElse(Double.NaN);
  }

  private static String bare(String path) {
    return path.replaceFirst("\\?.*", "");
  }

  static byte[] utf8(String json) {
    return json.replace('\'', '"').getBytes(UTF_8);
  }

  /** An upsert of a four-dimensional vector that is different for each number. */
  static String record(int number) {
    return "{'id':'r" + number + "','vector':[1," + number + ",0,0.5]}";
  }

  static String base64(float... vector) {
    ByteBuffer bytes = ByteBuffer.allocate(4 * vector.length).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asFloatBuffer().put(vector);
    return Base64.getEncoder().encodeToString(bytes.array());
  }

  static float[] randomVector(Random random, int dimensions) {
    float[] vector = new float[dimensions];
    for (int i = 0; i < dimensions; i++) {
      vector[i] = (float) random.nextGaussian();
    }
    return vector;
  }

  static byte[] gzip(byte[] plain) {
    var bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(plain);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static byte[] concat(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  static void await(String what, BooleanSupplier condition) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      assertThat(deadline - System.nanoTime()).as("time left to wait for " + what).isPositive();
      LockSupport.parkNanos(20_000_000);
    }
  }

  @Override
  public void close() throws IOException {
    http.shutdownNow();
    server.close();
  }
}
