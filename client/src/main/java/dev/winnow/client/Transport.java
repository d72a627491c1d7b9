package dev.winnow.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Sends requests, and turns every failure into a {@link WinnowException}. Thread-safe. */
final class Transport {
  private static final int MAX_PROBLEM_BYTES = 1 << 20;
  private static final int MAX_QUOTED_CHARS = 200;

  private final HttpClient http;
  private final URI url;
  private final @Nullable String apiKey;
  private final Duration timeout;

  Transport(HttpClient http, URI url, @Nullable String apiKey, Duration timeout) {
    this.http = http;
    this.url = url;
    this.apiKey = apiKey;
    this.timeout = timeout;
  }

  /** A request that must be answered within the client's timeout. */
  HttpRequest.Builder timed(String path) {
    return untimed(path).timeout(timeout);
  }

  /** A request whose work grows with the collection, so that no timeout suits it. */
  HttpRequest.Builder untimed(String path) {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url + path));
    return apiKey == null ? request : request.header("Authorization", "Bearer " + apiKey);
  }

  static HttpRequest.Builder withBody(HttpRequest.Builder request, String method, JsonNode body) {
    return request
        .header("Content-Type", "application/json")
        .method(method, BodyPublishers.ofByteArray(WireJson.bytes(body)));
  }

  JsonNode json(HttpRequest.Builder request, String method, JsonNode body) {
    return json(withBody(request, method, body));
  }

  JsonNode json(HttpRequest.Builder request) {
    byte[] bytes = bytes(request);
    JsonNode reply = WireJson.parse(bytes);
    if (!reply.isObject()) {
      throw new ConnectionException(
          url + " does not answer like a Winnow server; it sent: " + quote(bytes), null);
    }
    return reply;
  }

  byte[] bytes(HttpRequest.Builder request) {
    HttpResponse<byte[]> response = send(request, BodyHandlers.ofByteArray());
    if (response.statusCode() / 100 != 2) {
      throw problem(response, response.body());
    }
    return response.body();
  }

  /** The reply's body, which the caller closes. Reading it throws if it is cut short. */
  InputStream stream(HttpRequest.Builder request) {
    HttpResponse<InputStream> response = send(request, BodyHandlers.ofInputStream());
    if (response.statusCode() / 100 == 2) {
      return new Download(response.body());
    }
    try (InputStream body = response.body()) {
      throw problem(response, body.readNBytes(MAX_PROBLEM_BYTES));
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private <T> HttpResponse<T> send(HttpRequest.Builder request, BodyHandler<T> handler) {
    try {
      return http.send(request.build(), handler);
    } catch (IOException e) {
      throw failure(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ConnectionException("interrupted while waiting for " + url, e);
    }
  }

  private ConnectionException failure(IOException e) {
    Throwable root = e;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String cause = root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
    boolean unknownHost = root instanceof UnresolvedAddressException;
    String unreachable = "cannot reach a Winnow server at " + url + ": ";
    String message =
        switch (e) {
          case ConnectException c when unknownHost -> unreachable + "the host name is unknown";
          case ConnectException c ->
              unreachable
                  + "the connection failed. Start one with `winnow serve`, or check the URL";
          case HttpConnectTimeoutException c -> unreachable + "connecting timed out";
          case HttpTimeoutException t ->
              "no reply from " + url + " within " + timeout.toMillis() + " ms";
          case SSLException s -> "TLS with " + url + " failed: " + cause;
          default -> "the connection to " + url + " broke: " + cause;
        };
    return new ConnectionException(message, e);
  }

  private static ProblemException problem(HttpResponse<?> response, byte[] bytes) {
    JsonNode body = WireJson.parse(bytes);
    BulkResult bulk = body.has("lines_applied") ? WireJson.read(body, BulkResult.class) : null;
    Duration retryAfter =
        response
            .headers()
            .firstValue("Retry-After")
            .filter(seconds -> seconds.matches("\\d{1,9}"))
            .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)))
            .orElse(null);
    String detail;
    if (response.statusCode() == 422 && bulk != null && !bulk.errors().isEmpty()) {
      BulkResult.LineError first = bulk.errors().get(0);
      detail =
          bulk.failed() + " refused, the first on line " + first.line() + ": " + first.detail();
    } else if (body.path("detail").isString()) {
      detail = body.get("detail").stringValue();
    } else {
      detail = response.uri() + " answered: " + quote(bytes);
    }
    String code = body.path("code").stringValue("");
    return new ProblemException(response.statusCode(), code, detail, retryAfter, bulk);
  }

  /** The start of a body that came from something else, such as a proxy, fit for a terminal. */
  private static String quote(byte[] bytes) {
    String text =
        new String(bytes, 0, Math.min(bytes.length, MAX_QUOTED_CHARS), UTF_8)
            .replaceAll("[\\p{Cc}\\s]+", " ")
            .strip();
    return text.isEmpty() ? "an empty body" : text;
  }

  /** Replaces the JDK's bare "closed" with a message that says what was cut short. */
  private final class Download extends FilterInputStream {
    Download(InputStream body) {
      super(body);
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      try {
        return in.read(buffer, offset, length);
      } catch (IOException e) {
        throw new IOException("the reply from " + url + " was cut short", e);
      }
    }
  }
}
