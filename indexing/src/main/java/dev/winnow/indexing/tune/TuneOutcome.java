package dev.winnow.indexing.tune;

import dev.winnow.rerank.Effort;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What tuning measured and chose.
 *
 * @param queries how many queries each setting was measured on
 * @param settings those for the target and for its neighbours, cheapest first
 * @param chosen the cheapest setting that reaches the target, or null if none does
 * @param applied whether the target is now the collection's recall, with this calibration
 * @param advice what would help, if no setting reaches the target or the measurement is weak
 */
public record TuneOutcome(
    int k,
    double target,
    int queries,
    List<Setting> settings,
    @Nullable Setting chosen,
    boolean applied,
    @Nullable String advice) {

  /**
   * One effort and how it did.
   *
   * @param oversample with {@code ef} and {@code candidates}, a fixed depth that does about as
   *     well. For the chosen setting that has been measured
   * @param recall the mean over the queries
   * @param recallLowerBound the recall less its sampling error, which must reach the target
   * @param pages the mean number of pages of full vectors that a query needs
   */
  public record Setting(
      Effort effort,
      double oversample,
      int ef,
      int candidates,
      double recall,
      double recallLowerBound,
      double pages,
      double p50Millis,
      double p99Millis) {}
}
