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
    return with("k", k);
  }

  /** What hits carry beside id and score; nothing by default. */
  public RerankRequest include(Include... parts) {
    return with("include", Include.wireNames(parts));
  }

  public RerankRequest vectorFormat(VectorFormat format) {
    return with("vector_format", format.wireName());
  }

  public RerankRequest prefetch(Prefetch prefetch) {
    return with("prefetch", prefetch.wireName());
  }

  /** Has the server give up, with status 504, after this long. */
  public RerankRequest timeout(Duration timeout) {
    return with("timeout_ms", WireJson.millis(timeout));
  }

  /** Whether the result carries {@link SearchResult#profile()}. */
  public RerankRequest profile(boolean profile) {
    return with("profile", profile);
  }

  private RerankRequest with(String field, Object value) {
    return new RerankRequest(WireJson.with(body, field, value));
  }
}
