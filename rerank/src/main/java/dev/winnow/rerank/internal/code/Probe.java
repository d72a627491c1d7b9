package dev.winnow.rerank.internal.code;

/** A query, held more finely than the codes, that estimates their scores. For one thread. */
public interface Probe {
  /**
   * Estimates the first {@code count} codes of {@code batch}. Only those that are several errors
   * under {@code threshold} may have {@link Estimates#guessErrors}, or be estimated from their
   * heads alone, which errs more than they state.
   */
  void estimate(Estimates batch, int count, float threshold);

  /**
   * Puts the score of each cell's center in the batch's scores, which makes later estimates
   * cheaper. The batch needs room for every cell, and its slots are overwritten too.
   *
   * @return false, having done nothing, if that would not repay or would not tell the near cells
   */
  default boolean scoreCenters(Estimates batch) {
    return false;
  }
}
