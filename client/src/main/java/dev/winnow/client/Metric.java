package dev.winnow.client;

/** How a collection scores a vector against a query. Higher is always better. */
public enum Metric {
  /** The cosine of the angle between them. */
  COSINE,
  /** Their inner product, whatever their lengths. */
  DOT,
  /** Their distance, negated. */
  EUCLIDEAN
}
