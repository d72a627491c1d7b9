package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import java.net.URI;
import java.net.URISyntaxException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The mixin of every command that talks to a running server: where it is, and with which key. */
final class ServerAddress {
  @Option(
      names = "--url",
      paramLabel = "URL",
      converter = HttpUrl.class,
      defaultValue = "${env:WINNOW_URL:-http://127.0.0.1:7333}",
      description = "The server. Default: WINNOW_URL, or http://127.0.0.1:7333.")
  private URI url;

  /** A new client, which the caller closes. */
  WinnowClient client() {
    return WinnowClient.builder(url.toString()).apiKey(apiKey()).build();
  }

  URI url() {
    return url;
  }

  /** Keys come from the environment only, since any user can read a process's arguments. */
  @Nullable String apiKey() {
    String key = System.getenv("WINNOW_API_KEY");
    if (key == null || key.isEmpty()) {
      key = System.getenv("WINNOW_READ_KEY");
    }
    return key == null || key.isEmpty() ? null : key;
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
