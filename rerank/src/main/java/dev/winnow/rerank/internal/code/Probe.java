package dev.winnow.rerank.internal.code;

import org.jspecify.annotations.Nullable;

/** A query, held more finely than the codes, that estimates their scores. For one thread. */
public interface Probe {
  /**
   * Estimates the first {@code count} codes of {@code batch}. Only those that are several errors
   * under {@code threshold} may have {@link Estimates#guessErrors}, or be estimated from their
   * heads alone, which errs more than they state.
   */
  void estimate(Estimates batch, int count, float threshold);

  /**
   * Measures every cell's center, which makes later estimates cheaper.
   *
   * @param scratch any batch, whose contents are overwritten
   * @return a score for each cell that is higher the nearer it is. It is null if the codes have no
   *     centers, or under {@code DOT}, where a center is only a direction
   */
  default float @Nullable [] scoreCenters(Estimates scratch) {
    return null;
  }

  /**
   * {@linkplain #scoreCenters Measures every center}, and returns a screen if the codes allow one.
   */
  default @Nullable Screen screen(Estimates scratch) {
    return null;
  }
}
