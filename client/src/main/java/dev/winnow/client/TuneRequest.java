package dev.winnow.client;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Asks for the cheapest search setting that reaches a recall. */
public final class TuneRequest extends Request {
  private TuneRequest(ObjectNode body) {
    super(body);
  }

  /** Tunes for a recall between 0 and 1. */
  public static TuneRequest target(double recall) {
    return new TuneRequest(WireJson.of("target", recall));
  }

  public TuneRequest k(int k) {
    return with("k", k);
  }

  /** The queries to measure on. Without them the server samples stored records. */
  public TuneRequest queries(List<float[]> queries) {
    return with("queries", queries.stream().map(WireJson::base64).toList());
  }

  public TuneRequest filter(Filter filter) {
    return with("filter", filter.body);
  }

  /** Whether the setting found becomes the collection's default. */
  public TuneRequest apply(boolean apply) {
    return with("apply", apply);
  }

  private TuneRequest with(String field, Object value) {
    return new TuneRequest(WireJson.with(body, field, value));
  }
}
