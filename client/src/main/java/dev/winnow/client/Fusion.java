package dev.winnow.client;

import tools.jackson.databind.node.ObjectNode;

/** How a hybrid search joins its rankings: a hit scores weight / (constant + rank) in each. */
public final class Fusion extends Request {
  private Fusion(ObjectNode body) {
    super(body);
  }

  /** Weights of 1 and a constant of 60. */
  public static Fusion defaults() {
    return new Fusion(WireJson.object());
  }

  /** The weight of the ranking by vector. */
  public Fusion vector(double weight) {
    return new Fusion(with("vector", weight));
  }

  /** The weight of the ranking by words. */
  public Fusion text(double weight) {
    return new Fusion(with("text", weight));
  }

  /** A large one favours records that are in both rankings, a small one the first of either. */
  public Fusion constant(double constant) {
    return new Fusion(with("constant", constant));
  }

  /** How many of each ranking are fused. Pages that give the same depth never repeat a record. */
  public Fusion depth(int depth) {
    return new Fusion(with("depth", depth));
  }
}
