package dev.winnow.client;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/**
 * A collection's settings and size. To a token with a filter, every size is 0.
 *
 * @param tokenDimensions the dimensions of token vectors, or 0 if records cannot have any
 * @param analyzer how texts are split into words
 * @param recall the mean recall that searches aim for
 * @param measuredRecall empty before the server's first calibration
 * @param count live records
 * @param awaitingGraph records that searches scan until a merge has given them a graph
 * @param mergesBlocked whether no merge runs because the server is short of disk or memory
 * @param ramBytes the RAM that the collection needs
 * @param residentBytes how much of that is held in RAM now
 */
public record CollectionInfo(
    String name,
    int dimensions,
    int tokenDimensions,
    int bits,
    String analyzer,
    double recall,
    Optional<RecallMeasurement> measuredRecall,
    long count,
    int segments,
    long awaitingGraph,
    boolean mergesBlocked,
    long ramBytes,
    long residentBytes,
    long diskBytes,
    Map<String, Object> fields) {
  // These two are read on demand, so that a newer server's constant fails no other call.
  public Metric metric() {
    return Metric.valueOf(String.valueOf(fields.get("metric")).toUpperCase(Locale.ROOT));
  }

  public OriginalsType originals() {
    return OriginalsType.valueOf(String.valueOf(fields.get("originals")).toUpperCase(Locale.ROOT));
  }

  /** The settings with which to create a collection like this one. */
  public CollectionSettings settings() {
    ObjectNode all = WireJson.tree(fields).asObject();
    return new CollectionSettings(
        all.retain(
            "dimensions", "metric", "bits", "analyzer", "recall", "originals", "token_dimensions"));
  }
}
