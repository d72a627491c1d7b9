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
    return new TokenRequest(read(collections).with("access", "write"));
  }

  /** A token for the server's metrics and nothing else. */
  public static TokenRequest metrics() {
    return new TokenRequest(WireJson.of("access", "metrics"));
  }

  /** Hides the records that do not match, for a read token. An empty filter is refused. */
  public TokenRequest filter(Filter filter) {
    return new TokenRequest(with("filter", filter.body));
  }

  /** An hour by default. It is rounded up to whole seconds. */
  public TokenRequest expiresIn(Duration lifetime) {
    return new TokenRequest(with("expires_in", lifetime.plusNanos(999_999_999).toSeconds()));
  }
}
