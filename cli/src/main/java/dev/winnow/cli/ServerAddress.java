package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The mixin of every command that talks to a running server: where it is, and with which key. */
sealed class ServerAddress permits ConnectionOptions {
  @Option(
      names = "--url",
      paramLabel = "URL",
      converter = HttpUrl.class,
      defaultValue = "${env:WINNOW_URL:-http://127.0.0.1:7333}",
      description = "The server. Default: WINNOW_URL, or http://127.0.0.1:7333.")
  private URI url;

  @Option(
      names = "--ca-cert",
      paramLabel = "FILE",
      defaultValue = "${env:WINNOW_CA_CERT:-_NULL_}",
      description =
          "The PEM certificates to trust for HTTPS. Default: WINNOW_CA_CERT, or Java's own.")
  private @Nullable Path caCert;

  /** A new client, which the caller closes. */
  WinnowClient client() throws IOException {
    return client(url, key());
  }

  /** A new client of another server, which trusts the same certificates. */
  WinnowClient client(URI server, @Nullable String key) throws IOException {
    WinnowClient.Builder client = WinnowClient.builder(server.toString()).apiKey(key);
    return (caCert == null || caCert.toString().isEmpty() ? client : client.caCert(caCert)).build();
  }

  URI url() {
    return url;
  }

  static @Nullable String key() throws IOException {
    String key = Environment.key(Environment.API_KEY);
    return key != null ? key : Environment.key(Environment.READ_KEY);
  }

  /** Reads a server's address, in which the scheme may be left out. */
  static final class HttpUrl implements ITypeConverter<URI> {
    @Override
    public URI convert(String text) throws URISyntaxException {
      URI url = new URI(text.contains("://") ? text : "http://" + text);
      if (url.getHost() == null || !url.getScheme().matches("https?")) {
        throw new TypeConversionException(
            "'" + text + "' is not an address such as http://127.0.0.1:7333");
      }
      return url;
    }
  }
}
