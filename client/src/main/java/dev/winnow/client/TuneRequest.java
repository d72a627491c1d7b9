package dev.winnow.client;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Asks for the cheapest search setting that reaches a recall. */
public final class TuneRequest extends Request {
  private TuneRequest(ObjectNode body) {
    super(body);
  }

  /** Tunes for the collection's own recall. */
  public static TuneRequest ownRecall() {
    return new TuneRequest(WireJson.of("apply", false));
  }

  /** Tunes for a recall between 0 and 1. */
  public static TuneRequest target(double recall) {
    return new TuneRequest(WireJson.of("target", recall));
  }

  public TuneRequest k(int k) {
    return new TuneRequest(with("k", k));
  }

  /** The queries to measure on. Without them the server samples stored records. */
  public TuneRequest queries(List<float[]> queries) {
    return new TuneRequest(with("queries", queries.stream().map(WireJson::base64).toList()));
  }

  public TuneRequest filter(Filter filter) {
    return new TuneRequest(with("filter", filter.body));
  }

  /** Whether the setting found becomes the collection's default. */
  public TuneRequest apply(boolean apply) {
    return new TuneRequest(with("apply", apply));
  }
}
