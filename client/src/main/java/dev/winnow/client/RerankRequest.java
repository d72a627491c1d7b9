package dev.winnow.client;

import java.time.Duration;
import java.util.Collection;
import tools.jackson.databind.node.ObjectNode;

/** Asks for exact scores of candidates that another system found. */
public final class RerankRequest extends Request {
  private RerankRequest(ObjectNode body) {
    super(body);
  }

  public static RerankRequest of(float[] vector, Collection<String> ids) {
    return new RerankRequest(WireJson.of("ids", ids).put("vector", WireJson.base64(vector)));
  }

  /** Keeps only the best k. */
  public RerankRequest k(int k) {
    return new RerankRequest(with("k", k));
  }

  /** What hits carry beside id and score; nothing by default. */
  public RerankRequest include(Include... parts) {
    return new RerankRequest(WireJson.including(body, parts));
  }

  public RerankRequest prefetch(Prefetch prefetch) {
    return new RerankRequest(with("prefetch", WireJson.name(prefetch)));
  }

  /** Has the server give up, with status 504, after this long. */
  public RerankRequest timeout(Duration timeout) {
    return new RerankRequest(with("timeout_ms", WireJson.millis(timeout)));
  }

  /** Whether the result carries {@link SearchResult#profile()}. */
  public RerankRequest profile(boolean profile) {
    return new RerankRequest(with("profile", profile));
  }
}
