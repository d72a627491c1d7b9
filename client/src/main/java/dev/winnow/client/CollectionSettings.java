package dev.winnow.client;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** What a collection is created with. */
public final class CollectionSettings extends Request {
  private CollectionSettings(ObjectNode body) {
    super(body);
  }

  /** Settings for vectors of this many dimensions, by default under cosine with 1-bit codes. */
  public static CollectionSettings of(int dimensions) {
    return new CollectionSettings(WireJson.of("dimensions", dimensions));
  }

  /** Takes only what the server reported, since an older one would refuse a newer setting. */
  static CollectionSettings of(CollectionInfo info) {
    ObjectNode settings = WireJson.object();
    for (String field :
        List.of("dimensions", "metric", "bits", "analyzer", "recall", "originals")) {
      info.body.optional(field).ifPresent(value -> settings.set(field, value));
    }
    return new CollectionSettings(settings);
  }

  public CollectionSettings metric(Metric metric) {
    return new CollectionSettings(WireJson.with(body, "metric", metric.wireName()));
  }

  /** Bits for each dimension in RAM: 1, 2 or 4. More bits buy fewer reads. */
  public CollectionSettings bits(int bits) {
    return new CollectionSettings(WireJson.with(body, "bits", bits));
  }

  /**
   * How texts are split into words: {@code unicode}, which is the default, {@code standard}, or a
   * language such as {@code english}, which adds stemming.
   */
  public CollectionSettings analyzer(String analyzer) {
    return new CollectionSettings(WireJson.with(body, "analyzer", analyzer));
  }

  /** The mean recall that searches aim for, from 0.5 to 0.999. The default is 0.98. */
  public CollectionSettings recall(double recall) {
    return new CollectionSettings(WireJson.with(body, "recall", recall));
  }

  public CollectionSettings originals(OriginalsType originals) {
    return new CollectionSettings(WireJson.with(body, "originals", originals.wireName()));
  }
}
