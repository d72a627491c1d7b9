package dev.winnow.client;

import tools.jackson.databind.node.ObjectNode;

/** How a hybrid search joins the vector's score and the words'. */
public final class Fusion extends Request {
  private Fusion(ObjectNode body) {
    super(body);
  }

  /** By score, which means the same from one query to the next, unless a constant is given. */
  public static Fusion defaults() {
    return new Fusion(WireJson.object());
  }

  /** By rank: a hit scores weight / (constant + rank) in each ranking. The constant is 60. */
  public static Fusion byRank() {
    return new Fusion(WireJson.of("method", "rank"));
  }

  /** The weight of the vector. */
  public Fusion vector(double weight) {
    return new Fusion(with("vector", weight));
  }

  /** The weight of the words. */
  public Fusion text(double weight) {
    return new Fusion(with("text", weight));
  }

  /**
   * Fuses by rank. A large one favours records in both rankings, a small one the first of either.
   */
  public Fusion constant(double constant) {
    return new Fusion(with("constant", constant));
  }

  /** How many of the best by vector, and by words, are candidates. */
  public Fusion depth(int depth) {
    return new Fusion(with("depth", depth));
  }
}
