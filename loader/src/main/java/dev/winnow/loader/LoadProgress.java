package dev.winnow.loader;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How far a load has come. At the end, it is the result.
 *
 * @param loaded the rows that this run has stored
 * @param refused the rows refused, those of a run that this one resumes included
 * @param refusedFile where they are, or null if there are none
 * @param share the part of the input dealt with, from 0 to 1, or NaN if its size is unknown
 * @param left an estimate, or null if there can be none
 */
public record LoadProgress(
    long loaded,
    long refused,
    @Nullable Path refusedFile,
    double share,
    Duration elapsed,
    @Nullable Duration left) {

  public double rowsPerSecond() {
    return loaded * 1e9 / Math.max(1, elapsed.toNanos());
  }
}
