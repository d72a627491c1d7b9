package dev.winnow.client;

import java.time.Duration;
import java.time.Instant;
import tools.jackson.databind.node.ObjectNode;

/** A term that is added to each candidate's score. A record that lacks its key gains nothing. */
public final class Boost extends Request {
  private Boost(ObjectNode term, double weight) {
    super(term.put("weight", weight));
  }

  /** Adds the weight if the record matches. */
  public static Boost matching(Filter filter, double weight) {
    return new Boost(WireJson.of("filter", filter.body), weight);
  }

  /** Adds the weight, halved for each half-life between the key's instant and now. */
  public static Boost recent(String key, Duration halfLife, double weight) {
    return new Boost(decay(key, halfLife), weight);
  }

  /** Adds the weight, halved for each half-life between the key's instant and the origin. */
  public static Boost near(String key, Instant origin, Duration halfLife, double weight) {
    return new Boost(decay(key, halfLife).put("origin", origin.toString()), weight);
  }

  /** Adds the weight, halved for each half-life between the key's number and the origin. */
  public static Boost near(String key, double origin, double halfLife, double weight) {
    return new Boost(
        WireJson.of("key", key).put("origin", origin).put("half_life", halfLife), weight);
  }

  /**
   * Adds weight x value / (value + pivot), so half the weight where the key's value is the pivot.
   */
  public static Boost popular(String key, double pivot, double weight) {
    return new Boost(WireJson.of("key", key).put("pivot", pivot), weight);
  }

  private static ObjectNode decay(String key, Duration halfLife) {
    return WireJson.of("key", key).put("half_life", halfLife.toSeconds() + "s");
  }
}
