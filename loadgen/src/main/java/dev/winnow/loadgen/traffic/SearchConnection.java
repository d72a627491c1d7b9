package dev.winnow.loadgen.traffic;

import dev.winnow.client.WinnowClient;
import dev.winnow.loadgen.Json;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.bootstrap.HttpRequester;
import org.apache.hc.core5.http.impl.bootstrap.RequesterBootstrap;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnectionFactory;
import org.apache.hc.core5.http.io.SocketConfig;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.http.protocol.DefaultHttpProcessor;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.http.protocol.RequestContent;
import org.apache.hc.core5.http.protocol.RequestTargetHost;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectReader;

/**
 * One keep-alive connection to a collection's search route, on HttpCore's blocking client. The
 * JDK's client passes each exchange between three threads, and that time would count as the
 * server's. No redirect is followed, so the key reaches no other server.
 *
 * <p>One thread sends. Any thread may abort.
 */
final class SearchConnection {
  private static final int MAX_BODY_BYTES = 64 << 20;

  /** A server may close a connection that has been idle this long without that being an error. */
  private static final long IDLE_NANOS = 1_000_000_000;

  /** Large enough that a search's headers and body leave in one write. */
  private static final Http1Config BUFFERS =
      Http1Config.custom().setBufferSize(16 << 10).setChunkSizeHint(16 << 10).build();

  private final WinnowClient server;
  private final HttpHost host;
  private final String path;
  private final Timeout timeout;
  private final RequesterBootstrap bootstrap;
  private HttpRequester requester;
  private volatile boolean aborted;
  private volatile long deadline = Long.MAX_VALUE;
  private long idleSince = Long.MAX_VALUE;

  @SuppressWarnings("ArrayRecordComponent") // Parsed once, never compared.
  record Response(int status, byte[] body) {}

  SearchConnection(WinnowClient server, String collection, Duration timeout) {
    URI url = URI.create(server.url().toASCIIString());
    this.server = server;
    this.host = HttpHost.create(url);
    this.path = url.getRawPath() + "/collections/" + collection + "/search";
    this.timeout = Timeout.ofMilliseconds(Math.max(1, timeout.toMillis()));
    bootstrap =
        RequesterBootstrap.bootstrap()
            .setHttpProcessor(
                new DefaultHttpProcessor(new RequestContent(), new RequestTargetHost()))
            .setConnectionFactory(
                DefaultBHttpClientConnectionFactory.builder().http1Config(BUFFERS).build())
            .setSocketConfig(
                SocketConfig.custom().setTcpNoDelay(true).setSoTimeout(this.timeout).build())
            .setSslContext(server.sslContext())
            .setSslSetupHandler(tls -> tls.setEndpointIdentificationAlgorithm("HTTPS"));
    requester = bootstrap.create();
  }

  /** Sends a search and reads the whole reply. */
  Response send(byte[] json) throws IOException {
    deadline = System.nanoTime() + timeout.toNanoseconds();
    try {
      return exchange(json);
    } finally {
      deadline = Long.MAX_VALUE;
    }
  }

  private Response exchange(byte[] json) throws IOException {
    boolean wasIdle = idleSince < System.nanoTime() - IDLE_NANOS;
    idleSince = Long.MAX_VALUE;
    ClassicHttpRequest request = new BasicClassicHttpRequest("POST", host, path);
    server.apiKey().ifPresent(key -> request.addHeader("Authorization", "Bearer " + key));
    request.setEntity(new ByteArrayEntity(json, ContentType.APPLICATION_JSON));
    try {
      Response response =
          requester().execute(host, request, timeout, HttpCoreContext.create(), this::read);
      idleSince = System.nanoTime();
      return response;
    } catch (IOException | HttpException | IllegalStateException e) {
      if (aborted || e instanceof SocketTimeoutException) {
        throw new SocketTimeoutException("no reply within " + timeout.toMilliseconds() + " ms");
      } else if (wasIdle) {
        return exchange(json);
      }
      throw new IOException(Objects.requireNonNullElse(e.getMessage(), e.toString()), e);
    }
  }

  private Response read(ClassicHttpResponse response) throws IOException {
    var entity = response.getEntity();
    byte[] body = entity == null ? new byte[0] : EntityUtils.toByteArray(entity, MAX_BODY_BYTES);
    return new Response(response.getCode(), body);
  }

  private synchronized HttpRequester requester() {
    if (aborted) {
      requester = bootstrap.create();
      aborted = false;
    }
    return requester;
  }

  /** A socket's own timeout would not end a reply that keeps trickling in. */
  void abortIfOverdue() {
    if (deadline < System.nanoTime()) {
      abort();
    }
  }

  /** Closes the socket, so that a search in progress times out. The next search reconnects. */
  synchronized void abort() {
    aborted = true;
    requester.close(CloseMode.IMMEDIATE);
  }

  /**
   * The parts of a search's reply that a load test uses.
   *
   * @param hits null unless the reply was a search result
   * @param detail a problem document's explanation
   */
  record Reply(
      @Nullable List<Hit> hits, double tookMs, @Nullable Profile profile, @Nullable String detail) {
    private static final ObjectReader READER = Json.MAPPER.readerFor(Reply.class);
    private static final Reply UNREADABLE = new Reply(null, 0, null, null);

    record Hit(String id, double score) {}

    record Profile(long pages) {}

    static Reply parse(byte[] body) {
      try {
        return Objects.requireNonNullElse(READER.readValue(body), UNREADABLE);
      } catch (JacksonException _) {
        return UNREADABLE;
      }
    }
  }
}
