package dev.winnow.indexing.search;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Chooses how far a search goes, from its own parameters and the collection's settings.
 *
 * @param tuned the setting that tuning stored, if any
 * @param calibration the last background check, if any
 */
public record RecallPolicy(
    CollectionSpec settings, @Nullable SearchDefaults tuned, @Nullable Calibration calibration) {

  /** The search parameters that set its depth. Null leaves a setting to the collection. */
  public record Parameters(
      @Nullable Double oversample, @Nullable Integer ef, @Nullable Double recall) {
    public static final Parameters NONE = new Parameters(null, null, null);
  }

  /**
   * The rule for some hits. The first that is present wins: the search's {@code oversample} or
   * {@code ef}, its {@code recall}, the collection's tuned setting, and the collection's recall.
   */
  public SearchRule rule(int hits, Parameters parameters, boolean filtered) {
    if (parameters.oversample() != null || parameters.ef() != null) {
      SearchDepth depth = depth(hits, parameters.oversample(), parameters.ef());
      return filtered && parameters.oversample() == null && tuned == null
          ? depth.forFilter()
          : depth;
    }
    if (parameters.recall() == null && tuned != null) {
      return tuned.effort() != null ? tuned.effort() : depth(hits, null, null);
    }
    double target = Objects.requireNonNullElse(parameters.recall(), settings.recall());
    return calibration == null
        ? Effort.forRecall(target)
        : calibration.effortFor(target, hits, filtered);
  }

  /** A fixed depth: what the request gives, else what was tuned, else the built-in. */
  private SearchDepth depth(int hits, @Nullable Double oversample, @Nullable Integer ef) {
    if (tuned != null) {
      double scale = tuned.scaleFor(hits);
      if (oversample == null) {
        oversample = Math.max(1, tuned.oversample() * tuned.k() * scale / hits);
      }
      if (ef == null) {
        ef = (int) Math.min(Math.ceil(tuned.ef() * scale), SearchLimits.MAX_CANDIDATES);
      }
    }
    if (oversample != null) {
      oversample = Math.min(oversample, (double) SearchLimits.MAX_CANDIDATES / hits);
    }
    return SearchDepth.of(hits, oversample, ef, settings.dimensions(), settings.bits());
  }

  /** The recall that searches without parameters are meant to reach. */
  public double target() {
    return tuned != null && tuned.target() != null ? tuned.target() : settings.recall();
  }

  /**
   * What the last check says of searches without parameters, if it has measured them as they are.
   */
  public Optional<MeasuredRecall> measured() {
    return Optional.ofNullable(calibration)
        .map(last -> tuned != null ? last.tunedRecall() : last.measuredFor(settings.recall()));
  }
}
