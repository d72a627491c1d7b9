package dev.winnow.client;

import tools.jackson.databind.node.ObjectNode;

/** Asks for the commonest values of a metadata key, with their exact counts. */
public final class FacetRequest extends Request {
  private FacetRequest(ObjectNode body) {
    super(body);
  }

  public static FacetRequest of(String key) {
    return new FacetRequest(WireJson.of("key", key));
  }

  /** Counts only the records that match. */
  public FacetRequest filter(Filter filter) {
    return new FacetRequest(with("filter", filter.body));
  }

  /** The most values to return. */
  public FacetRequest limit(int limit) {
    return new FacetRequest(with("limit", limit));
  }
}
