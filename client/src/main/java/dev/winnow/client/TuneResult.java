package dev.winnow.client;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The settings that a server tried, and the cheapest that reached the target.
 *
 * @param queries how many queries were measured
 * @param reached whether any setting reached the target
 * @param best the cheapest setting that did
 * @param applied whether the target is now the collection's recall, with this calibration
 * @param advice what would help, when no setting reached the target
 */
public record TuneResult(
    int k,
    double target,
    int queries,
    boolean reached,
    List<Setting> settings,
    Optional<Setting> best,
    boolean applied,
    Optional<String> advice,
    Map<String, Object> fields) {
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
