package dev.winnow.rerank.internal.code;

/** A query, held more finely than the codes, that estimates their scores. For one thread. */
public interface Probe {
  /** Estimates the first {@code count} codes of {@code batch}. */
  void estimate(Estimates batch, int count);
}
