package dev.winnow.client;

import java.time.Duration;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a search and a rerank share: how their candidates are scored, grouped and returned.
 *
 * @param <R> the kind of request
 */
public abstract sealed class RankingRequest<R extends RankingRequest<R>> extends Request
    permits SearchRequest, RerankRequest {
  RankingRequest(ObjectNode body) {
    super(body);
  }

  abstract R copy(ObjectNode changed);

  /** Hits wanted; by default 10 of a search, and all of a rerank. */
  public final R k(int k) {
    return copy(with("k", k));
  }

  /** Skips this many hits, or groups. With k it may come to 10,000. */
  public final R offset(int offset) {
    return copy(with("offset", offset));
  }

  /** Replaces any earlier filter; combine several with {@link Filter#and}. */
  public final R filter(Filter filter) {
    return copy(with("filter", filter.body));
  }

  /** Drops hits that score lower. Refused for words alone, and for fusion by rank. */
  public final R minScore(double minScore) {
    return copy(with("min_score", minScore));
  }

  /** What hits carry beside id and score; nothing by default. */
  public final R include(Include... parts) {
    return copy(WireJson.including(body, parts));
  }

  /** Also scores by these words, which with a vector makes the request hybrid. */
  public final R text(String text) {
    return copy(with("text", text));
  }

  /** How a hybrid request joins its two scores. */
  public final R fusion(Fusion fusion) {
    return copy(with("fusion", fusion.body));
  }

  /** Returns the best hits of each of k groups that share a value of this metadata key. */
  public final R groupBy(String key) {
    return copy(with("group_by", key));
  }

  /** The most hits of each group; 1 by default. */
  public final R groupSize(int size) {
    return copy(with("group_size", size));
  }

  /** From 0, the default, to 1: how strongly to pass over near-copies of better hits. */
  public final R diversity(double diversity) {
    return copy(with("diversity", diversity));
  }

  public final R prefetch(Prefetch prefetch) {
    return copy(with("prefetch", WireJson.name(prefetch)));
  }

  /** Has the server give up, with status 504, after this long. */
  public final R timeout(Duration timeout) {
    return copy(with("timeout_ms", WireJson.millis(timeout)));
  }

  /** Whether the result carries {@link SearchResult#profile()}. */
  public final R profile(boolean profile) {
    return copy(with("profile", profile));
  }

  /** Adds up to 16 terms to each score, in place of any earlier ones. */
  public final R boost(Boost... terms) {
    return copy(with("boost", WireJson.array(List.of(terms))));
  }

  /** Scores by MaxSim with these token vectors, in place of the vector's score. */
  public final R tokenVectors(float[][] rows) {
    return copy(with("token_vectors", WireJson.rows(rows)));
  }

  /** The recall to aim for in place of the collection's. Refused beside oversample, ef or exact. */
  public final R recall(double recall) {
    return copy(with("recall", recall));
  }

  /** How many candidates are compared by tokens: by default what the recall needs, or all ids. */
  public final R tokenDepth(int depth) {
    return copy(with("token_depth", depth));
  }
}
