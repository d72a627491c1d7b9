package dev.winnow.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A connection pool to one Winnow server. Thread-safe: keep one for the life of the application.
 * Calls block, throw {@link WinnowException} when they fail, and are not retried.
 */
public final class WinnowClient implements AutoCloseable {
  /** Where {@code winnow serve} listens unless told otherwise. */
  public static final String DEFAULT_URL = "http://127.0.0.1:7333";

  /** The collection that the routes at the server's root mean. */
  public static final String DEFAULT_COLLECTION = "default";

  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

  private final URI url;
  private final @Nullable String apiKey;
  private final HttpClient http;
  private final Transport transport;

  private WinnowClient(Builder builder) {
    url = builder.url;
    apiKey = builder.apiKey;
    HttpClient.Builder pool =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(CONNECT_TIMEOUT);
    if (builder.sslContext != null) {
      pool.sslContext(builder.sslContext);
    }
    http = pool.build();
    transport = new Transport(http, url, apiKey, builder.timeout);
  }

  /** A client with no API key. Nothing is sent until the first call. */
  public static WinnowClient create(String url) {
    return builder(url).build();
  }

  /** Starts a client for an http or https URL, which may end in a proxy's path prefix. */
  public static Builder builder(String url) {
    return new Builder(url);
  }

  /** The server's URL, with no trailing slash. */
  public URI url() {
    return url;
  }

  /** The bearer key, for a caller that opens its own connections to the same server. */
  public Optional<String> apiKey() {
    return Optional.ofNullable(apiKey);
  }

  /** The TLS settings, for a caller that opens its own connections to the same server. */
  public SSLContext sslContext() {
    return http.sslContext();
  }

  /** The calls on one collection or alias, which need not exist yet. Sends nothing. */
  public CollectionClient collection(String name) {
    return new CollectionClient(transport, name);
  }

  /** Those that the key or token may use. To a token with a filter, their sizes are all 0. */
  public List<CollectionInfo> collections() {
    return WireJson.list(
        transport.json(transport.timed("/collections")).path("collections"),
        each -> WireJson.read(each, CollectionInfo.class));
  }

  /** Each alias with its collection, in name order. */
  public Map<String, String> aliases() {
    Map<String, String> aliases = new TreeMap<>();
    for (JsonNode entry : transport.json(transport.timed("/aliases")).path("aliases")) {
      aliases.put(entry.path("alias").asString(), entry.path("collection").asString());
    }
    return Collections.unmodifiableMap(aliases);
  }

  /** Creates an alias, or switches it, at once and durably. */
  public void setAlias(String alias, String collection) {
    transport.json(aliasRequest(alias), "PUT", WireJson.of("collection", collection));
  }

  /** Removes an alias, and leaves its collection. */
  public void deleteAlias(String alias) {
    transport.bytes(aliasRequest(alias).DELETE());
  }

  private HttpRequest.Builder aliasRequest(String alias) {
    return transport.timed("/aliases/" + CollectionClient.checkName(alias));
  }

  /** Makes a token. This client must have the API key, and that must have 32 bytes or more. */
  public ScopedToken createToken(TokenRequest request) {
    JsonNode reply = transport.json(transport.timed("/tokens"), "POST", request.body);
    return new ScopedToken(
        reply.path("token").asString(), Instant.parse(reply.path("expires_at").asString()));
  }

  /** Whether the server is alive. False, not an exception, when it is unreachable. */
  public boolean isHealthy() {
    return succeeds("/health");
  }

  /** Whether the server has recovered and warmed every collection. False when it is unreachable. */
  public boolean isReady() {
    return succeeds("/ready");
  }

  /** The server's part in a continuous backup, and how far that lags. */
  public BackupStatus backupStatus() {
    return WireJson.read(transport.json(transport.timed("/backup")), BackupStatus.class);
  }

  /** The server's metrics in Prometheus's text format. */
  public String metrics() {
    return new String(transport.bytes(transport.timed("/metrics")), UTF_8);
  }

  /** The server's OpenAPI document. */
  public String openApi() {
    return new String(transport.bytes(transport.timed("/openapi.json")), UTF_8);
  }

  /** Closes the connections. Calls in progress fail. */
  @Override
  public void close() {
    http.shutdownNow();
  }

  private boolean succeeds(String path) {
    try {
      transport.bytes(transport.timed(path));
      return true;
    } catch (WinnowException e) {
      return false;
    }
  }

  /** Settings for a {@link WinnowClient}. Not thread-safe. */
  public static final class Builder {
    private final URI url;
    private @Nullable String apiKey;
    private @Nullable SSLContext sslContext;
    private Duration timeout = Duration.ofSeconds(60);

    private Builder(String url) {
      this.url = parse(url);
    }

    /** The key or token to send. Null or blank means none, so an unset variable can be passed. */
    public Builder apiKey(@Nullable String apiKey) {
      String key = apiKey == null ? "" : apiKey.strip();
      if (!key.matches("[ -~]*")) {
        throw new IllegalArgumentException("the API key may hold only printable ASCII characters");
      }
      this.apiKey = key.isEmpty() ? null : key;
      return this;
    }

    /**
     * How long to wait for a reply; 60 seconds by default. Calls whose work grows with the data
     * (bulk, delete, replace, update, tune, compact, export, snapshot, restore) wait as long as it
     * takes.
     */
    public Builder timeout(Duration timeout) {
      if (timeout.isNegative() || timeout.isZero()) {
        throw new IllegalArgumentException("the timeout must be positive, but was " + timeout);
      }
      this.timeout = timeout;
      return this;
    }

    /** For a server whose certificate the JVM does not trust by default. */
    public Builder sslContext(SSLContext sslContext) {
      this.sslContext = sslContext;
      return this;
    }

    /**
     * Trusts the certificates in a PEM file, such as a private authority's, in place of the JVM's.
     *
     * @throws IllegalArgumentException if the file holds no certificate
     */
    public Builder caCert(Path pem) throws IOException {
      try (InputStream in = Files.newInputStream(pem)) {
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
          trusted.setCertificateEntry("ca" + trusted.size(), each);
        }
        if (trusted.size() == 0) {
          throw new CertificateException("the file is empty");
        }
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return sslContext(context);
      } catch (GeneralSecurityException e) {
        throw new IllegalArgumentException(pem + " holds no PEM certificate: " + e.getMessage(), e);
      }
    }

    public WinnowClient build() {
      return new WinnowClient(this);
    }

    private static URI parse(String url) {
      if (url.contains("@")) {
        throw new IllegalArgumentException(
            "the server's URL may not hold a user or a password; use an API key");
      }
      String refusal = "the server's URL must look like " + DEFAULT_URL + ", but was: " + url;
      try {
        URI uri = new URI(url.strip().replaceAll("/+$", ""));
        String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
        if (!List.of("http", "https").contains(scheme)
            || uri.getHost() == null
            || uri.getPort() > 0xffff
            || uri.getRawQuery() != null
            || uri.getRawFragment() != null) {
          throw new IllegalArgumentException(refusal);
        }
        return new URI(scheme + "://" + uri.getRawAuthority() + uri.getRawPath());
      } catch (URISyntaxException e) {
        throw new IllegalArgumentException(refusal, e);
      }
    }
  }
}
