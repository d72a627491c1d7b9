package dev.winnow.client;

import tools.jackson.databind.node.ObjectNode;

/** What a collection is created with. */
public final class CollectionSettings extends Request {
  CollectionSettings(ObjectNode body) {
    super(body);
  }

  /** Settings for vectors of this many dimensions, by default under cosine. */
  public static CollectionSettings of(int dimensions) {
    return new CollectionSettings(WireJson.of("dimensions", dimensions));
  }

  public CollectionSettings metric(Metric metric) {
    return new CollectionSettings(with("metric", WireJson.name(metric)));
  }

  /** Bits for each dimension in RAM: 1, 2 or 4. More bits buy fewer reads. */
  public CollectionSettings bits(int bits) {
    return new CollectionSettings(with("bits", bits));
  }

  /**
   * How texts are split into words: {@code unicode}, which is the default, {@code standard}, or a
   * language such as {@code english}, which adds stemming.
   */
  public CollectionSettings analyzer(String analyzer) {
    return new CollectionSettings(with("analyzer", analyzer));
  }

  /** The mean recall that searches aim for, from 0.5 to 0.999. The default is 0.98. */
  public CollectionSettings recall(double recall) {
    return new CollectionSettings(with("recall", recall));
  }

  /** Lets records have token vectors of this many dimensions. */
  public CollectionSettings tokenDimensions(int dimensions) {
    return new CollectionSettings(with("token_dimensions", dimensions));
  }

  public CollectionSettings originals(OriginalsType originals) {
    return new CollectionSettings(with("originals", WireJson.name(originals)));
  }
}
