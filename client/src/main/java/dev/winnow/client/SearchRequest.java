package dev.winnow.client;

import tools.jackson.databind.node.ObjectNode;

/** A search. Start from a vector, a stored record or words, and narrow it from there. */
public final class SearchRequest extends RankingRequest<SearchRequest> {
  private SearchRequest(ObjectNode body) {
    super(body);
  }

  /** Searches near a vector. */
  public static SearchRequest near(float[] vector) {
    return new SearchRequest(WireJson.of("vector", WireJson.base64(vector)));
  }

  /** Searches near a stored record, and leaves that record out. */
  public static SearchRequest nearRecord(String id) {
    return new SearchRequest(WireJson.of("id", id));
  }

  /** Searches records' text by BM25. */
  public static SearchRequest matching(String text) {
    return new SearchRequest(WireJson.of("text", text));
  }

  /** Searches near the mean of some token vectors, and scores by MaxSim with them. */
  public static SearchRequest nearTokens(float[][] rows) {
    return new SearchRequest(WireJson.object()).tokenVectors(rows);
  }

  @Override
  SearchRequest copy(ObjectNode changed) {
    return new SearchRequest(changed);
  }

  /** Rescores k times this many candidates. */
  public SearchRequest oversample(double oversample) {
    return new SearchRequest(with("oversample", oversample));
  }

  /** The graph search's width. */
  public SearchRequest ef(int ef) {
    return new SearchRequest(with("ef", ef));
  }

  /** Whether to scan the full vectors instead of searching the graph. */
  public SearchRequest exact(boolean exact) {
    return new SearchRequest(with("exact", exact));
  }
}
