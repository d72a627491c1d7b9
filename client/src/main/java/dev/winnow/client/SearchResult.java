package dev.winnow.client;

import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The answer to a search or a rerank. */
public final class SearchResult extends Reply {
  private final List<Hit> hits;

  SearchResult(JsonNode body) {
    super(body);
    hits = WireJson.list(body.path("hits"), Hit::new);
  }

  /** Best first. */
  public List<Hit> hits() {
    return hits;
  }

  /** The time that the server spent, in milliseconds. */
  public double tookMs() {
    return body.path("took_ms").asDouble(0);
  }

  /**
   * Counters and stage times such as {@code rounds}, {@code capped} and {@code rescore_ms}, if
   * asked for.
   */
  public Map<String, Object> profile() {
    return WireJson.map(body.path("profile"));
  }

  /** The ids given to a rerank that the collection does not hold. */
  public List<String> missing() {
    return WireJson.list(body.path("missing"), JsonNode::asString);
  }
}
