package dev.winnow.client;

import java.util.Collection;
import tools.jackson.databind.node.ObjectNode;

/** Asks for exact scores of candidates that another system found. */
public final class RerankRequest extends RankingRequest<RerankRequest> {
  private RerankRequest(ObjectNode body) {
    super(body);
  }

  /** Scores the candidates by a vector. */
  public static RerankRequest of(float[] vector, Collection<String> ids) {
    return new RerankRequest(WireJson.of("ids", ids).put("vector", WireJson.base64(vector)));
  }

  /** Scores the candidates by a stored record's vector. */
  public static RerankRequest nearRecord(String id, Collection<String> ids) {
    return new RerankRequest(WireJson.of("ids", ids).put("id", id));
  }

  /** Scores the candidates by MaxSim. */
  public static RerankRequest nearTokens(float[][] rows, Collection<String> ids) {
    return new RerankRequest(WireJson.of("ids", ids)).tokenVectors(rows);
  }

  /** Scores the candidates' text by BM25. */
  public static RerankRequest matching(String text, Collection<String> ids) {
    return new RerankRequest(WireJson.of("ids", ids)).text(text);
  }

  @Override
  RerankRequest copy(ObjectNode changed) {
    return new RerankRequest(changed);
  }
}
