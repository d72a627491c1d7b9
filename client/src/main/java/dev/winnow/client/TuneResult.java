package dev.winnow.client;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** The settings that a server tried, and the cheapest that reached the target. */
public final class TuneResult extends Reply {
  TuneResult(JsonNode body) {
    super(body);
  }

  public int k() {
    return body.path("k").asInt(0);
  }

  public double target() {
    return body.path("target").asDouble(0);
  }

  /** How many queries were measured. */
  public int queries() {
    return body.path("queries").asInt(0);
  }

  /** Whether any setting reached the target. */
  public boolean reached() {
    return body.path("reached").asBoolean(false);
  }

  public List<Setting> settings() {
    return WireJson.list(body.path("settings"), WireJson.as(Setting.class));
  }

  /** The cheapest setting that reached the target, if one did. */
  public Optional<Setting> best() {
    return body.optional("best").filter(JsonNode::isObject).map(WireJson.as(Setting.class));
  }

  /** Whether the target is now the collection's recall, with this calibration. */
  public boolean applied() {
    return body.path("applied").asBoolean(false);
  }

  /** What would help, when no setting reached the target. */
  public Optional<String> advice() {
    return body.path("advice").stringValueOpt();
  }

  /**
   * One setting and what it measured.
   *
   * @param margin standard errors within which an estimate is rescored
   * @param gap how far past its best candidate the graph search looks
   * @param pagesPerQuery mean pages of full vectors that a query needed
   */
  public record Setting(
      double margin,
      double gap,
      double oversample,
      int ef,
      int candidates,
      double recall,
      double pagesPerQuery,
      double p50Ms,
      double p99Ms) {}
}
