package dev.winnow.loadgen.bench;

import dev.winnow.rerank.Metric;

/**
 * The shape of an index.
 *
 * @param metric what "nearest" means
 * @param bits the bits of each dimension's code: 1, 2 or 4
 * @param segments into how many equal segments the vectors are split
 */
public record IndexSpec(Metric metric, int bits, int segments) {
  /** Refuses a shape that no kind can build. */
  public IndexSpec {
    if (bits != 1 && bits != 2 && bits != 4) {
      throw new IllegalArgumentException("--bits must be 1, 2 or 4, not " + bits);
    }
    if (segments < 1) {
      throw new IllegalArgumentException("--segments must be at least 1, not " + segments);
    }
  }
}
