package dev.winnow.client;

import java.util.Locale;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A collection's settings and size. To a token with a filter, every size is 0. */
public final class CollectionInfo extends Reply {
  CollectionInfo(JsonNode body) {
    super(body);
  }

  public String name() {
    return body.path("name").asString("");
  }

  public int dimensions() {
    return body.path("dimensions").asInt(0);
  }

  /** The dimensions of token vectors, or 0 if records cannot have any. */
  public int tokenDimensions() {
    return body.path("token_dimensions").asInt(0);
  }

  public Metric metric() {
    return Metric.valueOf(body.path("metric").asString("").toUpperCase(Locale.ROOT));
  }

  public int bits() {
    return body.path("bits").asInt(0);
  }

  /** How texts are split into words. */
  public String analyzer() {
    return body.path("analyzer").asString();
  }

  /** The mean recall that searches aim for. */
  public double recall() {
    return body.path("recall").asDouble();
  }

  public OriginalsType originals() {
    return OriginalsType.valueOf(body.path("originals").asString().toUpperCase(Locale.ROOT));
  }

  /** The settings with which to create a collection like this one. */
  public CollectionSettings settings() {
    ObjectNode all = body.deepCopy().asObject();
    return new CollectionSettings(
        all.retain(
            "dimensions", "metric", "bits", "analyzer", "recall", "originals", "token_dimensions"));
  }

  /** Empty before the server's first calibration. */
  public Optional<RecallMeasurement> measuredRecall() {
    return body.optional("measured_recall").map(WireJson.as(RecallMeasurement.class));
  }

  /** Live records. */
  public long count() {
    return body.path("count").asLong(0);
  }

  public int segments() {
    return body.path("segments").asInt(0);
  }

  /** Records that searches scan until a merge has given them a graph. */
  public long awaitingGraph() {
    return body.path("awaiting_graph").asLong(0);
  }

  /** Whether no merge runs because the server is short of disk or memory. */
  public boolean mergesBlocked() {
    return body.path("merges_blocked").asBoolean(false);
  }

  /** The RAM that the collection needs. */
  public long ramBytes() {
    return body.path("ram_bytes").asLong(0);
  }

  /** How much of {@link #ramBytes()} is held in RAM now. */
  public long residentBytes() {
    return body.path("resident_bytes").asLong(0);
  }

  public long diskBytes() {
    return body.path("disk_bytes").asLong(0);
  }
}
