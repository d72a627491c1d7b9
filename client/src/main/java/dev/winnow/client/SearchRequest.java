package dev.winnow.client;

import java.time.Duration;
import tools.jackson.databind.node.ObjectNode;

/** A search. Start from a vector, a stored record or words, and narrow it from there. */
public final class SearchRequest extends Request {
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

  /** Hits wanted; 10 by default. */
  public SearchRequest k(int k) {
    return new SearchRequest(with("k", k));
  }

  /** Skips this many hits, or groups. With k it may come to 10,000. */
  public SearchRequest offset(int offset) {
    return new SearchRequest(with("offset", offset));
  }

  /** The recall to aim for in place of the collection's. Refused beside oversample, ef or exact. */
  public SearchRequest recall(double recall) {
    return new SearchRequest(with("recall", recall));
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

  /** Replaces any earlier filter; combine several with {@link Filter#and}. */
  public SearchRequest filter(Filter filter) {
    return new SearchRequest(with("filter", filter.body));
  }

  /** Drops hits whose exact score is lower. Refused beside text. */
  public SearchRequest minScore(double minScore) {
    return new SearchRequest(with("min_score", minScore));
  }

  /** What hits carry beside id and score; nothing by default. */
  public SearchRequest include(Include... parts) {
    return new SearchRequest(WireJson.including(body, parts));
  }

  /** Makes a vector search hybrid: its hits are fused with BM25's by reciprocal rank. */
  public SearchRequest text(String text) {
    return new SearchRequest(with("text", text));
  }

  /** How a hybrid search weighs its two rankings. */
  public SearchRequest fusion(Fusion fusion) {
    return new SearchRequest(with("fusion", fusion.body));
  }

  /** Returns the best hits of each of k groups that share a value of this metadata key. */
  public SearchRequest groupBy(String key) {
    return new SearchRequest(with("group_by", key));
  }

  /** The most hits of each group; 1 by default. */
  public SearchRequest groupSize(int size) {
    return new SearchRequest(with("group_size", size));
  }

  /** From 0, the default, to 1: how strongly to pass over near-copies of better hits. */
  public SearchRequest diversity(double diversity) {
    return new SearchRequest(with("diversity", diversity));
  }

  public SearchRequest prefetch(Prefetch prefetch) {
    return new SearchRequest(with("prefetch", WireJson.name(prefetch)));
  }

  /** Has the server give up, with status 504, after this long. */
  public SearchRequest timeout(Duration timeout) {
    return new SearchRequest(with("timeout_ms", WireJson.millis(timeout)));
  }

  /** Whether the result carries {@link SearchResult#profile()}. */
  public SearchRequest profile(boolean profile) {
    return new SearchRequest(with("profile", profile));
  }
}
