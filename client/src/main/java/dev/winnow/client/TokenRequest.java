package dev.winnow.client;

import java.time.Duration;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Asks for a scoped token. A collection's name may end in {@code *}, which matches any ending. */
public final class TokenRequest extends Request {
  private TokenRequest(ObjectNode body) {
    super(body);
  }

  /** A token that reads these collections. */
  public static TokenRequest read(String... collections) {
    return new TokenRequest(WireJson.of("collections", List.of(collections)).put("access", "read"));
  }

  /** A token that reads, writes, creates and drops these collections. */
  public static TokenRequest write(String... collections) {
    return read(collections).with("access", "write");
  }

  /** A token for the server's metrics and nothing else. */
  public static TokenRequest metrics() {
    return new TokenRequest(WireJson.of("access", "metrics"));
  }

  /** Hides every record that does not match. For a read token only. */
  public TokenRequest filter(Filter filter) {
    return with("filter", filter.body);
  }

  /** An hour by default. It is rounded up to whole seconds. */
  public TokenRequest expiresIn(Duration lifetime) {
    return with("expires_in", lifetime.plusNanos(999_999_999).toSeconds());
  }

  private TokenRequest with(String field, Object value) {
    return new TokenRequest(WireJson.with(body, field, value));
  }
}
