package dev.winnow.rerank.internal.code;

/** A query, held more finely than the codes, that estimates their scores. For one thread. */
public interface Probe {
  /** Fills the first {@code count} places of {@code out} for the codes in those slots. */
  void estimate(int[] slots, int count, Estimates out);
}
